#include <fmt/format.h>

#include "wire_support.hpp"

namespace engine::llm {
namespace {

using testing::HasSubstr;

std::string delta(std::string_view members) {
  return fmt::format(R"({{"choices":[{{"delta":{{{}}}}}]}})", members);
}
std::string call_delta(std::string_view members, std::string_view name, std::string_view arguments) {
  const json::object function{{"name", name}, {"arguments", arguments}};
  return delta(fmt::format(R"("tool_calls":[{{{}"function":{}}}])", members, dump(function)));
}
std::string finish(std::string_view reason) {
  return fmt::format(R"({{"choices":[{{"delta":{{}},"finish_reason":"{}"}}]}})", reason);
}
std::string anthropic_stop(std::string_view reason) {
  return fmt::format(R"({{"type":"message_delta","delta":{{"stop_reason":"{}"}}}})"
                     "\n\n"
                     R"(data: {{"type":"message_stop"}})",
                     reason);
}
std::vector<std::string> summaries(const Decoded& decoded) {
  std::vector<std::string> all;
  for (const ToolCall& found : decoded.calls()) {
    all.push_back(found.name + dump(found.input) + found.defect);
  }
  return all;
}

TEST(ChatDecoder, KeepsCallsApartWhateverTheirIndexAndId) {
  const std::vector<std::array<std::string_view, 3>> styles{
      {R"("id":"a",)", "", R"("id":"b",)"},
      {R"("id":"a","index":0,)", R"("id":"","index":0,)", R"("id":"b","index":0,)"},
      {R"("id":"a","index":0,)", R"("id":"a","index":0,)", R"("id":"a","index":1,)"},
      {"", "", ""},
  };
  for (const auto& [first, more, second] : styles) {
    const Decoded decoded =
        decode_events(Wire::chat, {call_delta(first, "f", R"({"x")"), call_delta(more, "", ":1}"),
                                   call_delta(second, "g", R"({"y":2})"), finish("stop")});
    EXPECT_THAT(summaries(decoded), testing::ElementsAre(R"(f{"x":1})", R"(g{"y":2})")) << first << second;
    EXPECT_EQ(decoded.reply->stop_reason, StopReason::tool_use);
  }
}

TEST(ChatDecoder, ARepeatedPreambleHidesNothingThatCounts) {
  const auto after = [](std::string_view preamble, const std::string& chunk) {
    return fmt::format("{{{}{}", preamble, chunk.substr(1));
  };
  for (const std::string_view preamble :
       {R"("id":"a","created":1,)", R"("model":"\"choices\"",)", R"("id":{"choices":[]},)", " "}) {
    const std::string word = after(preamble, delta(R"("content":"a")"));
    const std::string later = after(R"("created":2,)", delta(R"("content":"b")"));
    const std::string usage = after(preamble, R"({"usage":{"prompt_tokens":7}})");
    const Decoded decoded = decode_events(
        Wire::chat, {word, word, later, later, word, word, usage, after(preamble, finish("stop"))});
    EXPECT_EQ(text_of(decoded.message()), "aabbaa") << preamble;
    EXPECT_EQ(decoded.usage.input_tokens, 7) << preamble;
    EXPECT_FALSE(
        decode_events(Wire::chat, {word, word, after(preamble, R"({"error":"no"})"), finish("stop")}).reply);
  }
}

TEST(ChatDecoder, InterleavedCallsGiveBlocksThatDoNotInterleave) {
  const Decoded decoded = decode_events(
      Wire::chat,
      {call_delta(R"("index":0,"id":"a",)", "f", "{"), call_delta(R"("index":1,"id":"b",)", "g", "{"),
       call_delta(R"("index":0,)", "", "}"), call_delta(R"("index":1,)", "", "}"), finish("tool_calls")});
  EXPECT_THAT(summaries(decoded), testing::ElementsAre("f{}", "g{}"));
  ASSERT_EQ(decoded.pieces.size(), 8);
  EXPECT_EQ(std::get<event::BlockStopped>(decoded.pieces[2]).block_index, 0);
  EXPECT_EQ(std::get<event::BlockStarted>(decoded.pieces[3]).block_index, 1);
  EXPECT_EQ(std::get<CallDelta>(decoded.pieces[5]).call_id, "a");
  EXPECT_EQ(std::get<CallDelta>(decoded.pieces[6]).call_id, "b");
}

TEST(ChatDecoder, OnlyWholeArgumentsMakeACallThatRuns) {
  const auto defect = [](std::string_view arguments, std::string_view reason) {
    return decode_events(Wire::chat, {call_delta("", "f", arguments), finish(reason)}).calls().at(0).defect;
  };
  EXPECT_EQ(defect("", "tool_calls"), "");
  EXPECT_EQ(defect("{}", "length"), "");
  EXPECT_THAT(defect("", "length"), HasSubstr("output limit"));
  EXPECT_THAT(defect(R"({"a": "b)", "length"), HasSubstr("output limit"));
  EXPECT_THAT(defect("{'a': 1}", "tool_calls"), HasSubstr("invalid JSON"));
  EXPECT_THAT(defect("[1]", "tool_calls"), HasSubstr("not a JSON object"));
  EXPECT_THAT(defect(std::string(500, '['), "tool_calls"), HasSubstr("nested deeper"));
}

TEST(ChatDecoder, EncryptedDetailsAfterTextAreReplayed) {
  const Decoded decoded = decode_events(
      Wire::chat, {delta(R"("content":"Hi")"), delta(R"("reasoning_details":[{"data":"x"},{"data":"y"}])"),
                   finish("stop")});
  const json::value body = encode(Wire::chat, request_with({user("a"), decoded.message(), user("b")}));
  EXPECT_EQ(dump(body.at_pointer("/messages/1/reasoning_details")), R"([{"data":"x"},{"data":"y"}])");
}

TEST(StreamDecoder, AWebPageIsNamedAsSuch) {
  EXPECT_THAT(decode_parts(Wire::chat, {"<html>Welcome</html>"}).reply.error().message,
              HasSubstr("base URL"));
}

TEST(StreamDecoder, AnUnknownRouteIsRecognisedInsideA200) {
  EXPECT_EQ(decode_parts(Wire::responses, {R"({"error":"Unexpected endpoint or method."})"}).failure(),
            "not_found");
}

TEST(ChatDecoder, ARefusalHoldsNoCalls) {
  const Decoded decoded = decode_events(Wire::chat, {call_delta("", "f", "{}"), finish("content_filter")});
  EXPECT_EQ(decoded.reply->stop_reason, StopReason::refusal);
  EXPECT_TRUE(decoded.calls().empty());
}

TEST(ChatDecoder, ReadsAReplyThatWasNotStreamed) {
  const Decoded decoded = decode_parts(Wire::chat, {"\n\n", R"({"choices":[{"message":{"content":"hi"}}],)",
                                                    R"("usage":{"prompt_tokens":3}})"});
  EXPECT_EQ(decoded.text(), "hi");
  EXPECT_EQ(decoded.usage.input_tokens, 3);
}

TEST(ChatDecoder, AnEndMarkerIsEnoughOnlyAfterAReplyBegan) {
  EXPECT_EQ(decode_events(Wire::chat, {delta(R"("content":"4")"), "[DONE]"}).text(), "4");
  EXPECT_EQ(decode_events(Wire::chat, {delta(R"("content":"4")")}).failure(), "incomplete");
  EXPECT_EQ(decode_events(Wire::chat, {"[DONE]"}).failure(), "incomplete");
}

TEST(StreamDecoder, CharactersAndCommentsSurviveEverySplit) {
  const std::string stream =
      ": keep-alive\r\n\r\ndata: " + delta(R"("content":"中😀")") + "\r\n\r\ndata: [DONE]\r\n\r\n";
  const std::string_view body = stream;
  for (std::size_t at = 0; at < body.size(); ++at) {
    EXPECT_EQ(decode_parts(Wire::chat, {body.substr(0, at), body.substr(at)}).text(), "中😀") << at;
  }
}

TEST(StreamDecoder, RejoinsAnEmojiThatWasSplitBetweenEvents) {
  const Decoded decoded =
      decode_events(Wire::chat, {delta(R"("content":"a\ud83d")"), delta(R"("content":"\ude00\ud83d")"),
                                 delta(R"("content":"\ude01 \\ud83d")"), "[DONE]"});
  EXPECT_EQ(decoded.text(), R"(a😀😁 \ud83d)");
}

TEST(StreamDecoder, ReplacesWhatIsNotText) {
  EXPECT_EQ(decode_events(Wire::chat, {delta("\"content\":\"a\xff\\udc00b\""), "[DONE]"}).text(),
            "a\uFFFD\uFFFDb");
}

TEST(StreamDecoder, ADamagedEventFailsTheReply) {
  EXPECT_EQ(decode_events(Wire::chat, {R"({"choices":[{"delta)", finish("stop")}).failure(), "malformed");
}

TEST(StreamDecoder, ErrorsInsideA200AreClassifiedByTheirBody) {
  EXPECT_EQ(
      decode_events(Wire::anthropic, {R"({"type":"error","error":{"type":"overloaded_error"}})"}).failure(),
      "overloaded");
  EXPECT_EQ(decode_events(Wire::responses, {R"({"type":"error","code":"rate_limit_exceeded","message":"x"})"})
                .failure(),
            "rate_limited");
  EXPECT_EQ(
      decode_events(Wire::responses,
                    {R"({"type":"response.failed","response":{"error":{"code":"server_is_overloaded"}}})"})
          .failure(),
      "overloaded");
  EXPECT_EQ(decode_parts(Wire::gemini, {R"([{"error":{"code":503,"message":"x"}}])"}).failure(),
            "overloaded");
  EXPECT_EQ(decode_events(Wire::chat, {finish("stop"), R"({"error":"boom"})"}).failure(), "server");
}

TEST(StreamDecoder, RefusesAReplyWithoutEnd) {
  const std::string event =
      "data: " + delta(fmt::format(R"("content":"{}")", std::string(1 << 20, 'x'))) + "\n\n";
  EXPECT_EQ(decode_parts(Wire::chat, std::vector<std::string_view>(9, event)).failure(), "too_large");
}

TEST(AnthropicDecoder, ReadsStopReasons) {
  const auto stopped = [](std::string_view reason) {
    return decode_events(Wire::anthropic, {anthropic_stop(reason)});
  };
  EXPECT_EQ(stopped("pause_turn").reply->stop_reason, StopReason::pause);
  EXPECT_EQ(stopped("refusal").reply->stop_reason, StopReason::refusal);
  EXPECT_EQ(stopped("tool_use").reply->stop_reason, StopReason::end_turn);
  EXPECT_EQ(stopped("model_context_window_exceeded").failure(), "overflow");
  EXPECT_EQ(stopped("schema_enforcement_failed").failure(), "malformed");
}

TEST(AnthropicDecoder, LaterCountsReplaceEarlierOnes) {
  const Decoded decoded = decode_events(
      Wire::anthropic,
      {R"({"type":"message_start","message":{"usage":{"input_tokens":5,"cache_read_input_tokens":100,"output_tokens":1}}})",
       R"({"type":"message_delta","usage":{"input_tokens":7,"cache_read_input_tokens":null,"output_tokens":9}})"});
  EXPECT_EQ(decoded.usage.input_tokens, 107);
  EXPECT_EQ(decoded.usage.output_tokens, 9);
}

TEST(ResponsesDecoder, ReasoningThatNeverFinishedIsNotReplayed) {
  const Decoded decoded = decode_events(
      Wire::responses,
      {R"({"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","encrypted_content":"part"}})",
       R"({"type":"response.reasoning_summary_text.delta","delta":"Hm"})",
       R"({"type":"response.output_item.done","output_index":1,"item":{"type":"message","phase":"commentary","content":[{"text":"Hi"}]}})",
       R"({"type":"response.completed","response":{}})"});
  const json::object body = encode(Wire::responses, request_with({user("a"), decoded.message(), user("b")}));
  EXPECT_EQ(history_in(body).at(1),
            object_of(R"({"type":"message","role":"assistant","phase":"commentary","content":"Hi"})"));
}

TEST(ResponsesDecoder, ItemsWithoutAnIndexAreToldApartByTheirIds) {
  const auto item = [](std::string_view stage, std::string_view members) {
    return fmt::format(R"({{"type":"response.output_item.{}","item":{{{}}}}})", stage, members);
  };
  const Decoded decoded = decode_events(
      Wire::responses,
      {item("added", R"("type":"message","id":"m")"),
       R"({"type":"response.output_text.delta","item_id":"m","delta":"Hi"})",
       item("added", R"("type":"function_call","call_id":"a","name":"f")"),
       item("added", R"("type":"function_call","call_id":"b","name":"g")"),
       item("done", R"("type":"message","id":"m","content":[{"text":"Hi"}])"),
       item("done", R"("type":"function_call","call_id":"a","name":"f","arguments":"{\"x\":1}")"),
       item("done", R"("type":"function_call","call_id":"b","name":"g","arguments":"{}")"),
       R"({"type":"response.completed","response":{}})"});
  EXPECT_EQ(decoded.text(), "Hi");
  EXPECT_THAT(summaries(decoded), testing::ElementsAre(R"(f{"x":1})", "g{}"));
}

TEST(GeminiDecoder, JoinsAContinuedReplyAndAddsUpItsUsage) {
  const auto decoder = make_decoder(Wire::gemini);
  const auto feed = [&](std::string_view text, std::string_view ending) {
    decoder->feed(
        fmt::format(R"(data: {{"candidates":[{{"content":{{"parts":[{{"text":"{}"}}]}},"finishReason":{}}}],)"
                    R"("usageMetadata":{{"promptTokenCount":10,"thoughtsTokenCount":2}}}})"
                    "\n\n",
                    text, ending));
  };
  feed("one ", R"("CONTINUATION","continuationToken":"token")");
  EXPECT_EQ(decoder->take_continuation(), "token");
  feed("two", R"("STOP")");
  EXPECT_EQ(decoder->take_continuation(), std::nullopt);
  EXPECT_EQ(Decoded{.reply = decoder->finish()}.text(), "one two");
  EXPECT_EQ(decoder->usage().input_tokens, 20);
  EXPECT_EQ(decoder->usage().output_tokens, 4);
}

TEST(GeminiDecoder, TellsFiltersFromFaults) {
  EXPECT_EQ(
      decode_events(Wire::gemini, {R"({"promptFeedback":{"blockReason":"SAFETY"}})"}).reply->stop_reason,
      StopReason::refusal);
  EXPECT_EQ(decode_events(Wire::gemini, {R"({"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]})"})
                .failure(),
            "malformed");
}

}  // namespace
}  // namespace engine::llm
