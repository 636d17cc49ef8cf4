#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "llm/wire/media.hpp"
#include "llm/wire/schemas.hpp"
#include "wire_support.hpp"

namespace engine::llm {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Signed in the way of each format that signs the thinking itself.
ThinkingBlock signed_thinking() {
  return {"hm", object_of(R"({"signature":"SIGNED","encrypted_content":"SIGNED","summary":[],
                              "thoughtSignature":"SIGNED"})")};
}

MediaBlock inline_media(MediaKind kind, std::string type) {
  return {.kind = kind, .media_type = std::move(type), .base64 = std::make_shared<std::string>("QUJD")};
}

/// The rounds in short, as in "text | call a | result a".
std::string outline(const std::vector<Message>& messages) {
  const ModelRequest request = request_with(messages);
  const ModelFacts model = capable_model();
  const Outgoing outgoing{.request = request, .model = model, .wire = Wire::anthropic};
  const Conversation conversation(outgoing);
  std::string all;
  for (const Round& round : conversation.rounds()) {
    for (const SentResult& sent : round.user.results) {
      all += fmt::format("{}={} ", sent.id, split(sent.text, ':').front());
    }
    all += *as_plain_text(round.user.parts) + "|";
    for (const auto& item : round.model.items) {
      all += std::holds_alternative<SentCall>(item) ? std::get<SentCall>(item).id : "said";
    }
    all += "|";
  }
  return all;
}

TEST(Conversation, AnswersACallThatHasNoResult) {
  EXPECT_EQ(outline({user("go"), assistant({call("a")}), user("well?")}), "go|a|a=outcome_unknown well?||");
}

TEST(Conversation, PutsResultsFirstAndInTheOrderOfTheirCalls) {
  EXPECT_EQ(outline({user("go"), assistant({call("a"), call("b")}), user("wait"), result("b"), result("a")}),
            "go|ab|a=done b=done wait||");
}

TEST(Conversation, AResultWithoutItsCallBecomesText) {
  EXPECT_EQ(outline({result("a")}), "[The result of an earlier tool call]\n\ndone||");
}

TEST(Conversation, DropsRepliesThatSayNothing) {
  EXPECT_EQ(outline({user("a"), assistant({}), assistant({signed_thinking(), TextBlock{.text = " \n"}}),
                     user("b")}),
            "a\n\nb||");
}

TEST(Conversation, BeginsAndEndsWithTheUser) {
  EXPECT_EQ(outline({assistant({TextBlock{.text = "x"}})}), "Continue.|said|Continue.||");
  EXPECT_EQ(outline({user(" ")}), "(empty message)||");
}

RC_GTEST_PROP(Conversation, AnyHistoryGivesPairedAndPortableCalls, ()) {
  const std::vector<std::string> ids{"a", "b", "", "functions.x:0", std::string(65, 'x')};
  std::vector<Message> messages;
  for (const int choice :
       *rc::gen::container<std::vector<int>>(rc::gen::resize(100, rc::gen::inRange(0, 6)))) {
    const std::string id = *rc::gen::elementOf(ids);
    const std::vector<Message> choices{user(id),
                                       result(id),
                                       assistant({call(id)}),
                                       assistant({call(id), call("a")}),
                                       assistant({TextBlock{.text = id}}),
                                       assistant({signed_thinking()})};
    messages.push_back(choices.at(choice));
  }
  std::vector<json::value> awaited;
  std::set<std::string> seen;
  std::string_view role = "user";
  const json::object body = encode(Wire::anthropic, request_with(messages));
  for (const json::value& message : history_in(body)) {
    RC_ASSERT(string_at(message.as_object(), "role") == role);
    RC_ASSERT(!message.at("content").as_array().empty());
    std::vector<json::value> answered;
    std::vector<json::value> called;
    for (const json::value& block : message.at("content").as_array()) {
      if (block.at("type") == "tool_result") {
        answered.push_back(block.at("tool_use_id"));
      } else if (block.at("type") == "tool_use") {
        called.push_back(block.at("id"));
        RC_ASSERT(is_portable_call_id(block.at("id").as_string()));
        RC_ASSERT(seen.emplace(block.at("id").as_string()).second);
      }
    }
    RC_ASSERT(answered == awaited);
    awaited = called;
    role = role == "user" ? "assistant" : "user";
  }
  RC_ASSERT(role == "assistant");
}

class Encoder : public testing::TestWithParam<Wire> {
 protected:
  static std::string sent(const ModelRequest& request, const ModelFacts& model = capable_model()) {
    return dump(encode(GetParam(), request, model));
  }
};
INSTANTIATE_TEST_SUITE_P(Wires, Encoder, testing::ValuesIn(all_wires));

TEST_P(Encoder, SignedReasoningGoesOnlyToItsOwnModelAndPrefix) {
  const auto history = [](std::string_view origin) {
    ToolCall last = call("a");
    last.opaque["reasoning_details"] = json::array{"SIGNED"};
    return request_with({user("go"), assistant({signed_thinking(), last}, origin), result("a")});
  };
  ModelRequest request = history(own_origin);
  request.stale_reasoning_before = 1;
  EXPECT_THAT(sent(request), HasSubstr("SIGNED"));
  request.stale_reasoning_before = 2;
  EXPECT_THAT(sent(request), Not(HasSubstr("SIGNED")));
  EXPECT_THAT(sent(history("provider:other")), Not(HasSubstr("SIGNED")));
}

TEST_P(Encoder, ReasoningWithNothingAfterItIsNotSent) {
  EXPECT_THAT(
      sent(request_with({user("a"), assistant({TextBlock{.text = "b"}, signed_thinking()}), user("c")})),
      Not(HasSubstr("SIGNED")));
}

TEST_P(Encoder, ForeignIdsAreMappedOnCallAndResultAlike) {
  for (const std::string& id : {std::string("functions.x:0"), std::string(65, 'x')}) {
    const std::string body =
        sent(request_with({user("go"), assistant({call(id)}, "other:model"), result(id)}));
    EXPECT_THAT(body, Not(HasSubstr(id)));
    EXPECT_LT(body.find(derived_call_id(id)), body.rfind(derived_call_id(id)));
  }
}

TEST_P(Encoder, EachRequestBeginsWithThePreviousOne) {
  const std::vector<Message> steps{user("go"),
                                   assistant({signed_thinking(), call("a")}),
                                   result("a"),
                                   assistant({TextBlock{.text = "cut"}}),
                                   assistant({TextBlock{.text = "rest"}}),
                                   user("more")};
  json::array previous;
  for (const int length : {1, 3, 4, 6}) {
    const json::object body = encode(GetParam(), request_with({steps.begin(), steps.begin() + length}));
    const json::array history = without(history_in(body), "cache_control").as_array();
    ASSERT_GT(history.size(), previous.size());
    EXPECT_TRUE(std::equal(previous.begin(), previous.end(), history.begin())) << dump(history);
    previous = history;
  }
}

TEST_P(Encoder, SendsContextErrorsAndValidText) {
  Message question = user("half an emoji: \xF0\x9F");
  question.content.emplace_back(ContextBlock{"memory", "recalled"});
  const std::string body =
      sent(request_with({question, assistant({call("a")}),
                         result("a", {.text = "partial", .error = ToolError{Reason::timeout, "slow"}})}));
  EXPECT_THAT(body, HasSubstr("half an emoji: \uFFFD"));
  EXPECT_THAT(body, HasSubstr("recalled"));
  EXPECT_THAT(body, HasSubstr(R"(timeout: slow\n\npartial)"));
}

TEST_P(Encoder, MediaIsSentOrReplacedByANote) {
  const MediaBlock image = inline_media(MediaKind::image, "image/png");
  const MediaBlock document = inline_media(MediaKind::document, "application/pdf");
  for (const ModelRequest& request :
       {request_with({{.content = {image}}}), request_with({{.content = {document}}}),
        request_with({user("go"), assistant({call("a")}), result("a", {.media = {image}})})}) {
    EXPECT_THAT(sent(request), HasSubstr("QUJD"));
    ModelFacts blind = capable_model();
    blind.media.clear();
    EXPECT_THAT(sent(request, blind), testing::AllOf(HasSubstr("left out"), Not(HasSubstr("QUJD"))));
  }
  const auto takes = [](const MediaBlock& media) {
    return !media_obstacle(GetParam(), capable_model(), media);
  };
  EXPECT_EQ(takes(inline_media(MediaKind::video, "video/mp4")), GetParam() == Wire::gemini);
  EXPECT_EQ(takes(inline_media(MediaKind::image, "image/heic")), GetParam() == Wire::gemini);
  EXPECT_EQ(takes(inline_media(MediaKind::audio, "audio/wav")),
            GetParam() == Wire::gemini || GetParam() == Wire::chat);
}

TEST_P(Encoder, SendsAnOutputSchemaOnlyIfItCanBeEnforced) {
  ModelRequest request = request_with({user("go")});
  request.output_schema = object_of(R"({"type":"object","properties":{"verdict":{"type":"string"}},
                                        "required":["verdict"],"additionalProperties":false})");
  EXPECT_THAT(sent(request), HasSubstr("verdict"));
  request.output_schema->at("properties").at("verdict").as_object()["minLength"] = 1;
  EXPECT_THAT(sent(request), Not(HasSubstr("verdict")));
}

TEST(AnthropicEncoder, MarksToolsSystemAndTheLastTwoUserTurns) {
  ModelRequest request =
      request_with({user("go"), assistant({call("a")}), result("a"), assistant({call("b")}), result("b")});
  request.system = "system";
  request.tools = {std::make_shared<ToolDefinition>(ToolDefinition{.name = "bash"})};
  const json::value body = encode(Wire::anthropic, request);
  for (const std::string_view path :
       {"/tools/0", "/system/0", "/messages/2/content/0", "/messages/4/content/0"}) {
    EXPECT_TRUE(body.at_pointer(path).as_object().contains("cache_control")) << path;
  }
  EXPECT_THAT(dump(body.at_pointer("/messages/0")), Not(HasSubstr("cache_control")));
}

TEST(AnthropicEncoder, ThinksByBudgetOnlyWhereThatIsAllowed) {
  ModelFacts model = capable_model();
  model.thinking = ThinkingStyle::budget;
  const auto budget = [&](const std::vector<Message>& messages, std::optional<std::int64_t> max_tokens = {}) {
    ModelRequest request = request_with(messages);
    request.effort = Effort::high;
    request.max_tokens = max_tokens;
    return integer_at(object_at(encode(Wire::anthropic, request, model), "thinking"), "budget_tokens");
  };
  EXPECT_EQ(budget({user("go")}), 12288);
  EXPECT_EQ(budget({user("go")}, 1000), std::nullopt);
  EXPECT_EQ(budget({user("go"), assistant({signed_thinking(), call("a")}), result("a")}), 12288);
  EXPECT_EQ(budget({user("go"), assistant({call("a")}), result("a")}), std::nullopt);
}

TEST(GeminiEncoder, CallsStoredApartAreOneTurnWithOneSignature) {
  const json::value body =
      encode(Wire::gemini, request_with({user("go"), assistant({call("a")}, "other:model"),
                                         assistant({call("b")}, "other:model"), result("a"), result("b")}));
  EXPECT_EQ(body.at_pointer("/contents/1/parts/0/thoughtSignature"), "skip_thought_signature_validator");
  EXPECT_FALSE(body.at_pointer("/contents/1/parts/1").as_object().contains("thoughtSignature"));
  EXPECT_EQ(body.at_pointer("/contents/2/parts").as_array().size(), 2);
}

TEST(ChatEncoder, DeepSeekGetsReasoningOnEveryAssistantMessage) {
  ModelFacts model = capable_model();
  model.replays_reasoning_text = true;
  const json::value body =
      encode(Wire::chat,
             request_with({user("go"), assistant({ThinkingBlock{.text = "hm"}, call("a")}), result("a"),
                           assistant({call("b")}), result("b")}),
             model);
  EXPECT_EQ(body.at_pointer("/messages/1/reasoning_content"), "hm");
  EXPECT_EQ(body.at_pointer("/messages/3/reasoning_content"), "");
}

TEST(ToolAliases, ArePortableDistinctAndMappedBack) {
  const std::string long_name(80, 'n');
  const std::vector<std::string> names{"git.log", "a.b", "a__b", "7 é", long_name + "1", long_name + "2"};
  SharedTools tools;
  for (const std::string& name : names) {
    tools.push_back(std::make_shared<ToolDefinition>(ToolDefinition{.name = name}));
  }
  const ToolAliases aliases(tools);
  EXPECT_EQ(aliases.alias_of("git.log"), "git__log");
  for (const std::string& name : names) {
    EXPECT_THAT(aliases.alias_of(name), testing::MatchesRegex("[A-Za-z_][A-Za-z0-9_-]{0,63}"));
    EXPECT_EQ(aliases.name_of(aliases.alias_of(name)), name);
  }
}

TEST(SettleCalls, ReplacesEmptyAndRepeatedIds) {
  Reply reply{.content = {call("new"), call("new"), call(""), call("old")}};
  normalise_calls(reply, request_with({assistant({call("old")})}), /*is_claude=*/false);
  std::set<std::string> ids{"", "old"};
  for (const Block& block : reply.content) {
    EXPECT_TRUE(ids.insert(std::get<ToolCall>(block).id).second);
  }
  EXPECT_EQ(std::get<ToolCall>(reply.content.front()).id, "new");
}

json::object adapted_for(Wire wire, const json::object& schema) {
  return adapt_tool_schema({.request = {}, .model = {.is_claude = wire == Wire::anthropic}, .wire = wire},
                           schema);
}

TEST(ToolSchemas, ReferencesThatMultiplyStayBounded) {
  json::object definitions;
  for (int level = 0; level < 40; ++level) {
    const json::object next{{"$ref", fmt::format("#/$defs/d{}", level + 1)}, {"description", "Deeper."}};
    definitions[fmt::format("d{}", level)] = {{"type", "object"}, {"properties", {{"a", next}, {"b", next}}}};
  }
  const json::object schema{{"$ref", "#/$defs/d0"}, {"$defs", definitions}};
  EXPECT_LT(dump(adapted_for(Wire::gemini, schema)).size(), 300'000);
}

TEST(ToolSchemas, AReferenceFollowsARenamedProperty) {
  const json::object schema =
      object_of(R"({"type":"object","properties":{"$a":{},"b":{"$ref":"#/properties/$a"}}})");
  EXPECT_EQ(adapted_for(Wire::anthropic, schema), object_of(R"({"type":"object",
      "properties":{"_a":{"title":"$a"},"b":{"$ref":"#/properties/_a"}}})"));
}

TEST(ToolSchemas, GeminiGetsOnlyKeywordsThatItKnows) {
  const json::object schema = object_of(R"({"$schema":"x","type":"object","definitions":{"d":{"const":1}},
      "properties":{"pattern":{"type":"string","pattern":"^a"},"r":{"$ref":"#/definitions/d"}}})");
  EXPECT_EQ(adapted_for(Wire::gemini, schema), object_of(R"({"type":"object","$defs":{"d":{"enum":[1]}},
      "properties":{"pattern":{"type":"string"},"r":{"$ref":"#/$defs/d"}}})"));
}

TEST(ToolSchemas, ArgumentsBehindReferencesAtTheRootStayVisible) {
  const auto adapted = [](std::string_view root) {
    json::object schema = object_of(root);
    schema["$defs"] = object_of(R"({"a":{"properties":{"k":{"enum":[1]}},"required":["k"]},
        "b":{"properties":{"k":{"enum":[2]}},"anyOf":[{"$ref":"#"},{"$ref":"#/$defs/c"},{"$ref":"#/no"}]},
        "c":{"properties":{"k":{"enum":[3]}}}})");
    return without(adapted_for(Wire::gemini, schema), "$defs");
  };
  EXPECT_EQ(adapted(R"({"$ref":"#/$defs/a"})"),
            object_of(R"({"type":"object","properties":{"k":{"enum":[1]}},"required":["k"]})"));
  EXPECT_EQ(
      adapted(R"({"oneOf":[{"$ref":"#/$defs/a"},{"$ref":"#/$defs/b"}],"enum":[{}]})"),
      object_of(
          R"({"type":"object","properties":{"k":{"anyOf":[{"enum":[1]},{"enum":[2]},{"enum":[3]}]}}})"));
}

TEST(ToolSchemas, TheRootBecomesAPlainObjectAndArraysHaveItems) {
  const json::object schema = object_of(R"({"oneOf":[{"properties":{"k":{"const":1},"a":{"type":"array"}}},
                                                     {"properties":{"k":{"const":2}}}]})");
  EXPECT_EQ(adapted_for(Wire::responses, schema), object_of(R"({"type":"object",
      "properties":{"k":{"anyOf":[{"const":1},{"const":2}]},"a":{"type":"array","items":{}}}})"));
}

}  // namespace
}  // namespace engine::llm
