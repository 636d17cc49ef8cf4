// Real providers' streams, error bodies and accepted requests, against what the makers' SDKs made of them.

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/overloaded.hpp"
#include "support/test_data.hpp"
#include "wire_support.hpp"

namespace engine::llm {
namespace {

std::string recorded(const std::string& name) {
  return read_whole_file(test_data("provider-streams") / name).value();
}

Wire wire_of(std::string_view name) {
  constexpr std::array folders{"anthropic", "responses", "chat", "gemini"};
  return all_wires.at(std::ranges::find(folders, split(name, '/').front()) - folders.begin());
}

std::string stream_of(const std::string& name) {
  std::string file = recorded(name);
  if (name.ends_with(".sse")) {
    return file;
  }
  std::string body;
  for (const std::string_view line : split(trim(file), '\n')) {
    body += fmt::format("data: {}\n\n", line);
  }
  return wire_of(name) == Wire::chat ? body + "data: [DONE]\n\n" : body;
}

/// What is compared between our reply and an SDK's.
struct Gist {
  std::string text;
  std::string thinking;
  std::vector<std::string> calls;
  std::vector<std::string> signatures;
  std::array<std::int64_t, 3> input_output_cached{};
  StopReason stop = StopReason::end_turn;

  void add_call(std::string_view id, std::string_view name, const Result<json::value>& input) {
    calls.push_back(fmt::format("{} {} {}", id, name, input ? dump(*input) : "defective"));
    stop = StopReason::tool_use;
  }
  void add_signature(const json::object& holder) {
    for (const std::string_view key : {"signature", "data", "thoughtSignature"}) {
      if (holder.contains(key)) {
        signatures.emplace_back(string_at(holder, key));
      }
    }
  }
  [[nodiscard]] auto values() const {
    return std::tuple(text, thinking, calls, signatures, input_output_cached, stop);
  }
};

Gist gist_of(const Decoded& decoded) {
  Gist gist;
  const Overloaded add{
      [&](const TextBlock& block) {
        gist.text += block.text;
        gist.add_signature(block.opaque);
      },
      [&](const ThinkingBlock& block) {
        gist.thinking += block.text;
        gist.add_signature(block.opaque);
      },
      [&](const ToolCall& block) {
        gist.add_call(block.id, block.name, parse_json(block.defect.empty() ? dump(block.input) : ""));
        gist.add_signature(block.opaque);
      },
      [](const auto& /*other*/) { ADD_FAILURE() << "a reply holds a block that no model writes"; },
  };
  for (const Block& block : decoded.reply->content) {
    std::visit(add, block);
  }
  gist.input_output_cached = {decoded.usage.input_tokens, decoded.usage.output_tokens,
                              decoded.usage.cache_hit_tokens};
  gist.stop = decoded.reply->stop_reason;
  return gist;
}

Gist from_anthropic_sdk(const json::object& expected) {
  Gist gist;
  for (const json::value& item : array_at(expected, "content")) {
    const json::object& block = item.as_object();
    gist.text += string_at(block, "text");
    gist.thinking += string_at(block, "thinking");
    gist.add_signature(block);
    if (string_at(block, "type") == "tool_use") {
      gist.add_call(string_at(block, "id"), string_at(block, "name"), block.at("input"));
    }
  }
  const json::object& usage = object_at(expected, "usage");
  const std::int64_t cached = count_at(usage, "cache_read_input_tokens");
  gist.input_output_cached = {
      count_at(usage, "input_tokens") + count_at(usage, "cache_creation_input_tokens") + cached,
      count_at(usage, "output_tokens"), cached};
  return gist;
}

Gist from_responses_sdk(const json::object& expected) {
  Gist gist;
  for (const json::value& entry : array_at(expected, "output")) {
    const json::object& item = entry.as_object();
    for (const json::value& part : array_at(item, "content")) {
      gist.text += string_at(part.as_object(), "text");
    }
    if (item.contains("call_id")) {
      gist.add_call(string_at(item, "call_id"), string_at(item, "name"),
                    parse_json(string_at(item, "arguments")));
    }
  }
  const json::object& usage = object_at(expected, "usage");
  gist.input_output_cached = {count_at(usage, "input_tokens"), count_at(usage, "output_tokens"),
                              count_at(object_at(usage, "input_tokens_details"), "cached_tokens")};
  return gist;
}

Gist from_chat_sdk(const json::object& expected) {
  Gist gist{.text = fmt::format("{}{}", string_at(expected, "content"), string_at(expected, "refusal"))};
  for (const json::value& item : array_at(expected, "tool_calls")) {
    const json::object& function = object_at(item.as_object(), "function");
    gist.add_call(string_at(item.as_object(), "id"), string_at(function, "name"),
                  parse_json(string_at(function, "arguments")));
  }
  if (string_at(expected, "finish_reason") == "length") {
    gist.stop = StopReason::max_tokens;
  } else if (!string_at(expected, "refusal").empty()) {
    gist.stop = StopReason::refusal;
  }
  const json::object& usage = object_at(expected, "usage");
  gist.input_output_cached = {count_at(usage, "prompt_tokens"), count_at(usage, "completion_tokens"),
                              count_at(object_at(usage, "prompt_tokens_details"), "cached_tokens")};
  return gist;
}

Gist from_gemini_sdk(const json::object& expected) {
  Gist gist;
  for (const json::value& item : array_at(expected, "parts")) {
    const json::object& part = item.as_object();
    (flag_at(part, "thought") ? gist.thinking : gist.text) += string_at(part, "text");
    gist.add_signature(part);
    if (const json::object& function = object_at(part, "functionCall"); !function.empty()) {
      gist.add_call("", string_at(function, "name"), function.at("args"));
    }
  }
  const json::object& usage = object_at(expected, "usageMetadata");
  const std::int64_t input = count_at(usage, "promptTokenCount");
  gist.input_output_cached = {input, count_at(usage, "totalTokenCount") - input, 0};
  return gist;
}

/// Everything that came out, pieces included.
std::string transcript_of(const Decoded& decoded) {
  std::string all =
      decoded.reply ? testing::PrintToString(gist_of(decoded).values()) : decoded.reply.error().message;
  for (const ReplyPiece& piece : decoded.pieces) {
    const auto* delta = std::get_if<ReplyDelta>(&piece);
    all.append(1, static_cast<char>('0' + piece.index())).append(delta != nullptr ? delta->text : "");
  }
  return all;
}

class Recordings : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_TEST_DATA("provider-streams");
    expectations = object_of(recorded("expected.json"));
    ASSERT_EQ(expectations.size(), 30);
  }

  static Decoded decode(const std::string& name) { return decode_parts(wire_of(name), {stream_of(name)}); }

  /// Our request after the recorded reply, and the one that the provider accepted.
  static std::pair<json::value, json::value> follow_up(const std::string& stream, const std::string& accepted,
                                                       const std::string& question,
                                                       const std::string& answer) {
    Decoded decoded = decode(stream);
    normalise_calls(*decoded.reply, {}, /*is_claude=*/false);
    const auto request =
        request_with({user(question), decoded.message(), result(decoded.calls().at(0).id, {.text = answer})});
    return {history_in(encode(wire_of(stream), request)),
            history_in(object_of(recorded("followups/" + accepted)))};
  }

  json::object expectations;
};

TEST_F(Recordings, DecodeToWhatTheSdksGave) {
  constexpr std::array readers{from_anthropic_sdk, from_responses_sdk, from_chat_sdk, from_gemini_sdk};
  for (const auto& [key, expected] : expectations) {
    const std::string name(key);
    if (expected.as_object().contains("sdk_error")) {
      continue;
    }
    const Decoded decoded = decode(name);
    ASSERT_EQ(decoded.failure(), "none") << name;
    Gist gist = gist_of(decoded);
    if (wire_of(name) == Wire::chat) {
      // OpenAI's SDK leaves out other vendors' reasoning.
      EXPECT_EQ(std::exchange(gist.thinking, "").empty(), !name.contains("reasoning")) << name;
    }
    EXPECT_EQ(gist.values(), readers.at(std::to_underlying(wire_of(name)))(expected.as_object()).values())
        << name;
  }
}

TEST_F(Recordings, ErrorsInsideA200AreReported) {
  for (const auto& [name, kind] :
       std::map<std::string, std::string>{{"responses/error-quota.jsonl", "quota"},
                                          {"chat/groq-error.sse", "malformed"},
                                          {"chat/openrouter-error.sse", "invalid_request"}}) {
    const Decoded decoded = decode(name);
    ASSERT_EQ(decoded.failure(), kind) << name;
    EXPECT_THAT(string_at(object_at(expectations, name), "sdk_error"),
                testing::HasSubstr(decoded.reply.error().message));
  }
}

TEST_F(Recordings, TwoThatTheSdkRefusesAreAccepted) {
  EXPECT_THAT(gist_of(decode("chat/mistral-tool-no-index.jsonl")).calls,
              testing::ElementsAre(R"(gSIMJiOkT weather {"location":"San Francisco"})"));
  EXPECT_EQ(decode("chat/snowflake-no-finish-reason.sse").text(), "4");
}

class EachWire : public Recordings, public testing::WithParamInterface<Wire> {
 protected:
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> found;
    for (const auto& entry : expectations) {
      if (wire_of(entry.key()) == GetParam()) {
        found.emplace_back(entry.key());
      }
    }
    return found;
  }
};
INSTANTIATE_TEST_SUITE_P(Recordings, EachWire, testing::ValuesIn(all_wires));

// Feeding one byte at a time splits at every point at once; the other sizes mix whole events with parts.
TEST_P(EachWire, SplittingChangesNothing) {
  for (const std::string& name : names()) {
    const std::string body = stream_of(name);
    const std::string whole = transcript_of(decode(name));
    for (const std::size_t size : {1, 2, 3, 7, 64, 331, 1400}) {
      std::vector<std::string_view> parts;
      for (std::size_t at = 0; at < body.size(); at += size) {
        parts.push_back(std::string_view(body).substr(at, size));
      }
      EXPECT_EQ(transcript_of(decode_parts(GetParam(), parts)), whole) << name << " in parts of " << size;
    }
  }
}

// Quadratic, so run on request: --gtest_also_run_disabled_tests.
TEST_P(EachWire, DISABLED_EverySplitInTwoChangesNothing) {
  for (const std::string& name : names()) {
    const std::string stream = stream_of(name);
    const std::string_view body = stream;
    const std::string whole = transcript_of(decode(name));
    for (std::size_t at = 1; at < body.size(); ++at) {
      ASSERT_EQ(transcript_of(decode_parts(GetParam(), {body.substr(0, at), body.substr(at)})), whole)
          << name << " at " << at;
    }
  }
}

TEST_P(EachWire, AStreamCutShortIsNeverTakenForAnAnswer) {
  for (const std::string& name : names()) {
    const std::string body = stream_of(name);
    const Decoded whole = decode(name);
    for (std::size_t at = 0; at < trim(body).size(); at = body.find('\n', at) + 1) {
      const std::string_view part = std::string_view(body).substr(0, at);
      const Decoded cut = decode_parts(GetParam(), {part});
      if (!cut.reply) {
        EXPECT_THAT(cut.failure(), testing::AnyOf("incomplete", whole.failure())) << name << " at " << at;
        continue;
      }
      // After a finish reason, only the usage and the end marker are missing.
      ASSERT_TRUE(GetParam() == Wire::chat && part.contains(R"("finish_reason":")")) << name << " at " << at;
      if (whole.reply) {
        EXPECT_EQ(cut.text(), whole.text()) << name;
        EXPECT_EQ(gist_of(cut).calls, gist_of(whole).calls) << name;
      }
    }
  }
}

TEST_F(Recordings, ErrorBodiesAreClassified) {
  const std::vector<std::tuple<std::string, std::string, std::optional<std::int64_t>>> cases{
      {"anthropic-400-overflow", "overflow", 200000},
      {"deepseek-400-overflow", "overflow", 1048565},
      {"llamacpp-400-overflow", "overflow", 512},
      {"ollama-cloud-400-overflow", "overflow", std::nullopt},
      {"openai-400-overflow", "overflow", std::nullopt},
      {"openrouter-400-overflow", "overflow", 200000},
      {"anthropic-401", "auth", std::nullopt},
      {"mistral-401", "auth", std::nullopt},
      {"gemini-400-bad-key", "auth", std::nullopt},
      {"gemini-429-token-quota", "rate_limited", std::nullopt},
  };
  for (const auto& [name, kind, window] : cases) {
    const int status = std::stoi(name.substr(name.find('4'), 3));
    const Failure failure = classify_response({status, {}, recorded("errors/" + name + ".json")}, {});
    EXPECT_EQ(name_of(failure.kind), kind) << name;
    EXPECT_EQ(failure.context_window, window) << name;
    EXPECT_EQ(failure.retry_after, status == 429 ? std::optional(Duration(48000)) : std::nullopt) << name;
    EXPECT_FALSE(failure.message.starts_with('{')) << name;
  }
}

constexpr const char* berlin_question = "What's the weather in Berlin? (52.5200, 13.4050)";
constexpr const char* berlin_answer = "Current weather at 52.5200, 13.4050: 15°C, Wind: 10 km/h";

TEST_F(Recordings, AnthropicFollowUpMatchesTheAcceptedOne) {
  const auto [ours, accepted] =
      follow_up("anthropic/tool-call.sse", "anthropic-tool-call.json", berlin_question, berlin_answer);
  EXPECT_EQ(without(ours, "cache_control"), accepted);
}

TEST_F(Recordings, ResponsesFollowUpMatchesTheAcceptedOne) {
  const auto [ours, accepted] =
      follow_up("responses/reasoning-tool-call.sse", "responses-reasoning-tool-call.json", berlin_question,
                berlin_answer);
  EXPECT_EQ(ours, accepted);
}

TEST_F(Recordings, OpenRouterFollowUpMatchesTheAcceptedOne) {
  const auto [ours, accepted] =
      follow_up("chat/openrouter-reasoning-tool-call.sse", "openrouter-reasoning-tool-call.json",
                "What is the weather in Berlin? Use the reasoning_weather tool.",
                "Current weather in Berlin: 15°C, cloudy");
  EXPECT_EQ(ours, accepted);
}

TEST_F(Recordings, GeminiFollowUpMatchesTheAcceptedOne) {
  const auto [ours, accepted] = follow_up("gemini/tool-call-signature.sse", "gemini-tool-call-signature.json",
                                          "What is the capital of the user country? Call the tool", "Mexico");
  // The recording's client made its own id and result key, and re-encoded the signature.
  const auto shape = [](const json::value& history) {
    return without(without(without(history, "id"), "response"), "thoughtSignature");
  };
  EXPECT_EQ(shape(ours), shape(accepted));
  const auto signature = [](const json::value& history) {
    return from_base64(history.at_pointer("/1/parts/0/thoughtSignature").as_string()).value();
  };
  EXPECT_EQ(signature(ours), signature(accepted));
  EXPECT_EQ(ours.at_pointer("/1/parts/0/functionCall/id"), ours.at_pointer("/2/parts/0/functionResponse/id"));
  EXPECT_EQ(ours.at_pointer("/2/parts/0/functionResponse/response/output"), "Mexico");
}

}  // namespace
}  // namespace engine::llm
