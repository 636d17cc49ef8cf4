#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/bytes.hpp"
#include "connectors/mcp/elicitation.hpp"
#include "connectors/mcp/inbox.hpp"
#include "connectors/mcp/request_headers.hpp"
#include "connectors/mcp/tool_result.hpp"
#include "connectors/offer.hpp"

namespace engine::connectors::mcp {
namespace {

using testing::HasSubstr;

json::object object(std::string_view text) {
  return parse_stored_json(text).as_object();
}

TEST(Inbox, TakesRepliesFromABatchAndByAQuotedId) {
  Inbox inbox;
  const auto first = inbox.expect(false);
  const auto second = inbox.expect(false);
  inbox.deliver(R"([{"jsonrpc":"2.0","id":"2","result":{"n":2}},{"jsonrpc":"2.0","id":1,"result":7}])");
  EXPECT_EQ(first->reply.value_or(json::object{}).error().kind, FaultKind::garbled);
  EXPECT_EQ(second->reply.value_or(json::object{}).value(), object(R"({"n":2})"));
}

TEST(Inbox, GivesAnErrorWithoutAnIdOnlyToARequestThatItMustBeFor) {
  constexpr std::string_view error = R"({"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"no"}})";
  Inbox inbox;
  const auto first = inbox.expect(false);
  const auto second = inbox.expect(false);
  inbox.deliver(error);
  EXPECT_TRUE(inbox.awaits(first->id) && inbox.awaits(second->id));
  inbox.deliver(error, second->id);
  inbox.forget(second->id);
  EXPECT_TRUE(inbox.awaits(first->id));
  inbox.deliver(error);
  EXPECT_FALSE(inbox.awaits(first->id));
}

TEST(Inbox, GivesAQuestionToAnAttendedCallAndLetsTheServerWithdrawIt) {
  Inbox inbox;
  const auto call = inbox.expect(true);
  const auto listing = inbox.expect(false);
  inbox.deliver(R"({"jsonrpc":"2.0","id":"q","method":"elicitation/create"})");
  EXPECT_EQ(call->questions.size(), 1);
  EXPECT_FALSE(call->question_cancelled.stop_requested());
  inbox.deliver(R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"q"}})");
  EXPECT_TRUE(call->question_cancelled.stop_requested());
}

TEST(RequestHeaders, EncodeWhatAHeaderCannotCarry) {
  const auto declared = header_arguments_of(object(R"({"properties":{
      "a":{"type":"string","x-mcp-header":"A"},
      "in":{"properties":{"n":{"type":"integer","x-mcp-header":"N"}}},
      "none":{"type":["boolean","null"],"x-mcp-header":"None"}}})"));
  EXPECT_EQ(argument_headers(declared.value(), object(R"({"a":"x\r\ny","in":{"n":7},"none":null})")),
            (net::HttpHeaders{{"Mcp-Param-A", "=?base64?eA0KeQ==?="}, {"Mcp-Param-N", "7"}}));
}

TEST(Offer, LeavesOutOnlyTheUnusableTools) {
  const json::value listed = parse_stored_json(R"([
      {"name":"b","description":"hid\u200bden"}, {"name":"b","description":"again"}, {"name":""}, 7,
      {"name":"list","inputSchema":{"type":"array"}},
      {"name":"header","inputSchema":{"properties":{"n":{"type":"number","x-mcp-header":"N"}}}},
      {"name":"a","inputSchema":{"properties":{"n":{"required":true}}}}])");
  const auto tools = usable_tools("server", listed.as_array(), true);
  ASSERT_EQ(tools.size(), 2);
  EXPECT_EQ(tools[0].input_schema, object(R"({"type":"object"})"));
  EXPECT_THAT(tools[0].description, HasSubstr(R"("required":true)"));
  EXPECT_EQ(tools[1].description, "hidden");
  EXPECT_EQ(usable_tools("server", listed.as_array(), false).size(), 3);

  const Offer offer{
      .transport = TransportKind::sse, .protocol_version = "v", .has_prompts = true, .tools = tools};
  EXPECT_EQ(offer_from(to_json(offer)), offer);
}

TEST(ToolResult, KeepsStructuredContentUnlessATextRepeatsIt) {
  const auto text_of = [](std::string_view result) { return output_of_call(object(result), {}).text; };
  EXPECT_EQ(text_of(R"({"content":[{"type":"text","text":"ok"}],"structuredContent":{"n":1}})"),
            "ok\n{\"n\":1}");
  EXPECT_EQ(text_of(R"({"content":[{"type":"text","text":"{\"n\": 1}"}],"structuredContent":{"n":1}})"),
            "{\"n\": 1}");
  EXPECT_EQ(text_of(R"({"structuredContent":null})"), "null");
  EXPECT_THAT(output_of_call(object(R"({"structuredContent":[1]})"), object(R"({"type":"object"})")).text,
              testing::StartsWith("[1]\n[the result does not match"));
}

TEST(ToolResult, ForwardsRealImagesAndDescribesTheRest) {
  const auto block = [](std::string_view type, std::string_view media_type, std::string_view bytes) {
    return json::object{{"type", type}, {"mimeType", media_type}, {"data", to_base64(bytes)}};
  };
  const json::array content{block("image", "image/jpeg", "\x89PNG...."),
                            block("image", "image/svg+xml", "<svg/>"), block("audio", "audio/wav", "RIFF"),
                            json::object{{"type", "hologram"}}};
  const ToolOutput output = output_of_call({{"content", content}}, {});
  ASSERT_EQ(output.media.size(), 1);
  EXPECT_EQ(output.media[0].media_type, "image/png");
  EXPECT_THAT(output.text,
              testing::AllOf(HasSubstr("image/svg+xml"), HasSubstr("audio/wav"), HasSubstr("hologram")));
}

TEST(ToolResult, KeepsTheHeadAndTailOfLongText) {
  const json::object block{{"type", "text"}, {"text", "head" + std::string(1 << 20, 'x') + "tail"}};
  const std::string text = output_of_call({{"content", json::array(1, block)}}, {}).text;
  EXPECT_LT(text.size(), max_output_bytes + 200);
  EXPECT_TRUE(text.starts_with("head") && text.ends_with("tail") && text.contains("omitted"));
}

std::string answer_to(std::string_view fields, std::string text) {
  const json::object params{{"requestedSchema", json::object{{"properties", object(fields)}}}};
  const auto result = elicitation_result(params, {.source = Answer::Source::person, .text = std::move(text)});
  return result ? dump(result->contains("content") ? result->at("content") : result->at("action"))
                : "refused";
}

TEST(Elicitation, ReadsAnswersAsPeopleGiveThem) {
  EXPECT_EQ(answer_to(R"({"name":{"type":"string"}})", " 42 "), R"({"name":"42"})");
  EXPECT_EQ(answer_to(R"({"age":{"type":"integer"}})", "42"), R"({"age":42})");
  EXPECT_EQ(answer_to(R"({"age":{"type":"integer"}})", "old"), "refused");
  EXPECT_EQ(answer_to(R"({"sure":{"type":"boolean"}})", "No"), R"({"sure":false})");
  EXPECT_EQ(answer_to(R"({"tags":{"type":"array"}})", "a, b"), R"({"tags":["a","b"]})");
  constexpr std::string_view two = R"({"a":{"type":"string"},"b":{"type":"integer","default":1}})";
  EXPECT_EQ(answer_to(two, R"({"a":"x","other":1})"), R"({"a":"x","b":1})");
  EXPECT_EQ(answer_to(two, "accept"), R"({"b":1})");
  EXPECT_EQ(answer_to(two, "x"), "refused");
  EXPECT_EQ(answer_to(two, "Decline"), R"("decline")");
  EXPECT_EQ(answer_to("{}", "no"), R"("decline")");
}

TEST(Elicitation, ShowsWhoAsksAndTheWholeAddress) {
  const json::object params = object(R"({"mode":"url","message":"Pay","url":"https://example.com/a?b=c"})");
  const Question question = question_for("shop", params);
  EXPECT_EQ(question.kind, QuestionKind::permission);
  EXPECT_THAT(question.text, testing::AllOf(HasSubstr("shop"), HasSubstr("https://example.com/a?b=c")));
  EXPECT_EQ(elicitation_result(params, {.source = Answer::Source::unattended}).value(),
            object(R"({"action":"cancel"})"));
}

}  // namespace
}  // namespace engine::connectors::mcp
