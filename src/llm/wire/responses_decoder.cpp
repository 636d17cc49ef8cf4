#include <map>

#include "llm/wire/stream_decoder.hpp"
#include "llm/wire/wire.hpp"

namespace engine::llm {
namespace {

/// Tells the reply's items apart. llama.cpp sends no `output_index`, and finishes all items at the end.
std::string item_key(const json::object& event) {
  if (const auto index = integer_at(event, "output_index")) {
    return std::to_string(*index);
  }
  const json::object& item = object_at(event, "item");
  return std::string(item.empty() ? string_at(event, "item_id")
                                  : string_at(item, item.contains("call_id") ? "call_id" : "id"));
}

class ResponsesDecoder : public StreamDecoder {
  void on_event(const json::object& event) override {
    const std::string_view type = string_at(event, "type");
    const std::string_view delta = string_at(event, "delta");
    if (type == "response.output_text.delta") {
      builder().append(BlockType::text, delta);
    } else if (type == "response.refusal.delta") {
      has_refused_ = true;
      builder().append(BlockType::text, delta);
    } else if (type == "response.reasoning_summary_text.delta" || type == "response.reasoning_text.delta") {
      builder().append(BlockType::thinking, delta);
    } else if (type == "response.reasoning_summary_part.added" && integer_at(event, "summary_index") > 0) {
      builder().append(BlockType::thinking, "\n\n");
    } else if (type == "response.function_call_arguments.delta" && drafts_.contains(item_key(event))) {
      builder().append_arguments(drafts_[item_key(event)], delta);
    } else if (type == "response.output_item.added") {
      start_item(item_key(event), object_at(event, "item"));
    } else if (type == "response.output_item.done") {
      finish_item(item_key(event), object_at(event, "item"));
    } else if (type == "response.completed" || type == "response.incomplete" || type == "response.failed") {
      stop(object_at(event, "response"), type == "response.failed");
    }
  }

  void start_item(const std::string& key, const json::object& item) {
    const std::string_view type = string_at(item, "type");
    if (type == "message") {
      drafts_[key] = builder().open(BlockType::text);
    } else if (type == "reasoning") {
      drafts_[key] = builder().open(BlockType::thinking);
    } else if (type == "function_call") {
      drafts_[key] = builder().open(BlockType::tool_use);
      builder().drafts().back().call_id = string_at(item, "call_id");
      builder().drafts().back().tool = string_at(item, "name");
    }
  }

  /// The finished item is the authority: its encrypted content is whole, and it has what was never streamed.
  void finish_item(const std::string& key, const json::object& item) {
    const bool streamed_unannounced =
        string_at(item, "type") == "message" && builder().is_open(BlockType::text);
    if (!drafts_.contains(key) && !streamed_unannounced) {
      start_item(key, item);
    }
    const auto found = drafts_.find(key);
    if (found == drafts_.end()) {
      return;
    }
    const std::size_t at = found->second;
    drafts_.erase(found);
    ReplyBuilder::Draft& draft = builder().drafts().at(at);
    if (const std::string_view phase = string_at(item, "phase"); !phase.empty()) {
      draft.opaque["phase"] = phase;
    }
    if (const std::string_view encrypted = string_at(item, "encrypted_content"); !encrypted.empty()) {
      draft.opaque["summary"] = array_at(item, "summary");
      draft.opaque["encrypted_content"] = encrypted;
    }
    if (const std::string_view arguments = string_at(item, "arguments"); !arguments.empty()) {
      if (arguments.starts_with(draft.text)) {
        builder().append_arguments(at, arguments.substr(draft.text.size()));
      }
      draft.text = arguments;
    }
    if (draft.type == BlockType::text && draft.text.empty()) {
      for (const json::value& part : array_at(item, "content")) {
        builder().append(BlockType::text, string_at(object_or_empty(part), "text"));
      }
    }
    if (at + 1 == builder().drafts().size()) {
      builder().close();
    }
  }

  void stop(const json::object& response, bool has_failed) {
    const json::object& usage = object_at(response, "usage");
    const json::object& details = object_at(usage, "input_tokens_details");
    counted().input_tokens = count_at(usage, "input_tokens");
    counted().output_tokens = count_at(usage, "output_tokens");
    counted().cache_hit_tokens = count_at(details, "cached_tokens");
    counted().cache_write_tokens = count_at(details, "cache_write_tokens");

    const std::string_view reason = string_at(object_at(response, "incomplete_details"), "reason");
    if (has_failed) {
      fail_with(classify_event(object_at(response, "error")));
    } else if (has_refused_ || reason == "content_filter") {
      stop_for(StopReason::refusal);
    } else if (!reason.empty() || string_at(response, "status") == "incomplete") {
      stop_for(StopReason::max_tokens);
    }
    end();
  }

  /// From the key of each unfinished item to its index in the builder.
  std::map<std::string, std::size_t> drafts_;
  bool has_refused_ = false;
};

}  // namespace

std::unique_ptr<StreamDecoder> make_responses_decoder() {
  return std::make_unique<ResponsesDecoder>();
}

}  // namespace engine::llm
