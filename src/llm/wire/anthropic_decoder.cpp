#include <map>

#include "llm/wire/stream_decoder.hpp"
#include "llm/wire/wire.hpp"

namespace engine::llm {
namespace {

class AnthropicDecoder : public StreamDecoder {
  void on_event(const json::object& event) override {
    const std::string_view type = string_at(event, "type");
    const std::int64_t index = integer_at(event, "index").value_or(0);
    if (type == "content_block_delta") {
      read_delta(index, object_at(event, "delta"));
    } else if (type == "content_block_start") {
      start_block(index, object_at(event, "content_block"));
    } else if (type == "content_block_stop") {
      builder().close();
    } else if (type == "message_start") {
      read_usage(object_at(object_at(event, "message"), "usage"));
    } else if (type == "message_delta") {
      read_usage(object_at(event, "usage"));
      stop_reason_ = string_at(object_at(event, "delta"), "stop_reason");
      stop_details_ = object_at(object_at(event, "delta"), "stop_details");
    } else if (type == "message_stop") {
      stop();
    }
  }

  /// Blocks of other types, such as the provider's own tools, are skipped.
  void start_block(std::int64_t index, const json::object& block) {
    const std::string_view type = string_at(block, "type");
    if (type == "text") {
      drafts_[index] = builder().open(BlockType::text);
      builder().append(BlockType::text, string_at(block, "text"));
    } else if (type == "thinking") {
      drafts_[index] = builder().open(BlockType::thinking);
      builder().append(BlockType::thinking, string_at(block, "thinking"));
      sign(drafts_[index], string_at(block, "signature"));
    } else if (type == "redacted_thinking") {
      builder().open(BlockType::thinking);
      builder().drafts().back().opaque["data"] = string_at(block, "data");
    } else if (type == "tool_use") {
      drafts_[index] = builder().open(BlockType::tool_use);
      builder().drafts().back().call_id = string_at(block, "id");
      builder().drafts().back().tool = string_at(block, "name");
      if (const json::object& input = object_at(block, "input"); !input.empty()) {
        builder().append_arguments(drafts_[index], dump(input));
      }
    }
  }

  void read_delta(std::int64_t index, const json::object& delta) {
    const std::string_view type = string_at(delta, "type");
    if (type == "text_delta") {
      builder().append(BlockType::text, string_at(delta, "text"));
    } else if (type == "thinking_delta") {
      builder().append(BlockType::thinking, string_at(delta, "thinking"));
    } else if (const auto draft = drafts_.find(index); draft == drafts_.end()) {
      return;
    } else if (type == "input_json_delta") {
      builder().append_arguments(draft->second, string_at(delta, "partial_json"));
    } else if (type == "signature_delta") {
      sign(draft->second, string_at(delta, "signature"));
    }
  }

  void sign(std::size_t draft, std::string_view signature) {
    if (!signature.empty()) {
      builder().drafts().at(draft).opaque["signature"] = signature;
    }
  }

  void read_usage(const json::object& usage) {
    const auto replace = [&](std::int64_t& count, std::string_view key) {
      count = integer_at(usage, key) ? count_at(usage, key) : count;
    };
    Usage& total = counted();
    replace(uncached_input_, "input_tokens");
    replace(total.cache_hit_tokens, "cache_read_input_tokens");
    replace(total.cache_write_tokens, "cache_creation_input_tokens");
    replace(total.output_tokens, "output_tokens");
    total.input_tokens = uncached_input_ + total.cache_hit_tokens + total.cache_write_tokens;
  }

  void stop() {
    if (stop_reason_ == "max_tokens") {
      stop_for(StopReason::max_tokens);
    } else if (stop_reason_ == "refusal") {
      refuse(string_at(stop_details_, "category"), string_at(stop_details_, "explanation"));
    } else if (stop_reason_ == "pause_turn") {
      stop_for(StopReason::pause);
    } else if (stop_reason_ == "model_context_window_exceeded") {
      fail_with({FailureKind::overflow, "the reply ran past the end of the context window"});
    } else if (stop_reason_ == "schema_enforcement_failed") {
      fail_with({FailureKind::malformed, "the provider could not hold the reply to its schema"});
    } else if (stop_reason_ == "server_timeout") {
      fail_with({FailureKind::timeout, "the provider ran out of time for the reply"});
    }
    end();
  }

  /// From the stream's block index to the builder's.
  std::map<std::int64_t, std::size_t> drafts_;
  std::int64_t uncached_input_ = 0;
  std::string stop_reason_;
  json::object stop_details_;
};

}  // namespace

std::unique_ptr<StreamDecoder> make_anthropic_decoder() {
  return std::make_unique<AnthropicDecoder>();
}

}  // namespace engine::llm
