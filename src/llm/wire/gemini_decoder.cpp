#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "llm/wire/stream_decoder.hpp"
#include "llm/wire/wire.hpp"

namespace engine::llm {
namespace {

constexpr auto filter_reasons =
    std::to_array<std::string_view>({"SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT",
                                     "SPII", "MODEL_ARMOR", "ESCALATION"});
constexpr auto fault_reasons =
    std::to_array<std::string_view>({"MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL",
                                     "TOO_MANY_TOOL_CALLS", "OTHER"});

class GeminiDecoder : public StreamDecoder {
  void on_event(const json::object& event) override {
    if (const json::object& usage = object_at(event, "usageMetadata"); !usage.empty()) {
      read_usage(usage);
    }
    if (const json::object& feedback = object_at(event, "promptFeedback");
        !string_at(feedback, "blockReason").empty()) {
      refuse(string_at(feedback, "blockReason"), string_at(feedback, "blockReasonMessage"));
    }
    const json::array& candidates = array_at(event, "candidates");
    if (candidates.empty()) {
      return;
    }
    const json::object& candidate = object_or_empty(candidates.front());
    for (const json::value& part : array_at(object_at(candidate, "content"), "parts")) {
      read_part(object_or_empty(part));
    }
    if (const std::string_view reason = string_at(candidate, "finishReason"); !reason.empty()) {
      stop(reason, candidate);
    }
  }

  void read_part(const json::object& part) {
    if (const json::object& call = object_at(part, "functionCall"); !call.empty()) {
      const std::size_t index = builder().open(BlockType::tool_use);
      builder().drafts().back().call_id = string_at(call, "id");
      builder().drafts().back().tool = string_at(call, "name");
      builder().append_arguments(index, dump(object_at(call, "args")));
    } else {
      builder().append(flag_at(part, "thought") ? BlockType::thinking : BlockType::text,
                       string_at(part, "text"));
    }
    // A signature on an empty part belongs to the previous block.
    const std::string_view signature = string_at(part, "thoughtSignature");
    if (!signature.empty() && !builder().drafts().empty()) {
      builder().drafts().back().opaque.emplace("thoughtSignature", signature);
    }
  }

  void stop(std::string_view reason, const json::object& candidate) {
    const auto fail_as = [&](FailureKind kind) {
      fail_with(
          {kind, fmt::format("the reply ended with {} {}", reason, string_at(candidate, "finishMessage"))});
    };
    if (const std::string_view token = string_at(candidate, "continuationToken");
        reason == "CONTINUATION" && !token.empty()) {
      continue_with(token);
      earlier_requests_ = counted();
    } else if (reason == "MAX_TOKENS" || reason == "CONTINUATION") {
      stop_for(StopReason::max_tokens);
    } else if (std::ranges::count(filter_reasons, reason) > 0 || reason.starts_with("IMAGE_")) {
      refuse(reason, string_at(candidate, "finishMessage"));
    } else if (std::ranges::count(fault_reasons, reason) > 0) {
      fail_as(FailureKind::malformed);
    } else if (reason == "MISSING_THOUGHT_SIGNATURE") {
      fail_as(FailureKind::stale_reasoning);
    } else if (reason == "PUP_LIMITED_DISABLED") {
      fail_as(FailureKind::auth);
    } else {
      stop_for(StopReason::end_turn);
    }
  }

  void read_usage(const json::object& usage) {
    counted() = {
        .input_tokens = count_at(usage, "promptTokenCount") + count_at(usage, "toolUsePromptTokenCount"),
        .output_tokens = count_at(usage, "candidatesTokenCount") + count_at(usage, "thoughtsTokenCount"),
        .cache_hit_tokens = count_at(usage, "cachedContentTokenCount"),
        .cost_usd = std::nullopt,
    };
    counted() += earlier_requests_;
  }

  Usage earlier_requests_;
};

}  // namespace

std::unique_ptr<StreamDecoder> make_gemini_decoder() {
  return std::make_unique<GeminiDecoder>();
}

}  // namespace engine::llm
