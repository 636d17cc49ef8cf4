#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "llm/wire/stream_decoder.hpp"
#include "llm/wire/wire.hpp"

namespace engine::llm {
namespace {

/// The text of a chunk before its choices, if that only names the reply and the model. Otherwise nothing.
std::string_view preamble_of(std::string_view chunk) {
  constexpr std::size_t max_bytes = 512;
  constexpr auto names = std::to_array<std::string_view>(
      {"id", "object", "created", "model", "provider", "service_tier", "system_fingerprint", "choices"});
  const std::size_t size = chunk.substr(0, max_bytes).find(R"("choices")");
  if (size == std::string_view::npos) {
    return "";
  }
  const auto closed = parse_json(std::string(chunk.substr(0, size)) + R"("choices":[]})");
  const auto is_listed = [&](const auto& member) {
    return std::ranges::count(names, std::string_view(member.key())) > 0;
  };
  return closed && std::ranges::all_of(closed->as_object(), is_listed) ? chunk.substr(0, size) : "";
}

class ChatDecoder : public StreamDecoder {
  /// Servers repeat one preamble, which is over half of each chunk. Some change it, as with the time.
  std::string_view abridged(std::string_view data) override {
    if (preamble_.empty() || !data.starts_with(preamble_)) {
      preamble_ = --looks_left_ >= 0 ? preamble_of(data) : "";
      return data;
    }
    looks_left_ = max_looks;
    return abridged_.assign(1, '{').append(data.substr(preamble_.size()));
  }

  void on_event(const json::object& event) override {
    if (const json::object& usage = object_at(event, "usage"); !usage.empty()) {
      read_usage(usage);
    }
    const json::array& choices = array_at(event, "choices");
    if (choices.empty()) {
      return;
    }
    const json::object& choice = object_or_empty(choices.front());
    const bool is_whole_reply = !choice.contains("delta") && choice.contains("message");
    read_delta(object_at(choice, is_whole_reply ? "message" : "delta"));
    if (const std::string_view reason = string_at(choice, "finish_reason");
        !reason.empty() || is_whole_reply) {
      stop(reason);
    }
    has_begun_ = true;
  }

  void on_done_marker() override {
    if (has_begun_) {
      end();
    }
  }

  void on_finish() override {
    if (has_refused_) {
      stop_for(StopReason::refusal);
    }
    // Encrypted details come without any thinking to show, so they are stored with the last text or call.
    auto& drafts = builder().drafts();
    const auto last = std::find_if(drafts.rbegin(), drafts.rend(), [](const ReplyBuilder::Draft& draft) {
      return draft.type == BlockType::tool_use ||
             (draft.type == BlockType::text && !trim(draft.text).empty());
    });
    if (!details_.empty() && last != drafts.rend()) {
      last->opaque["reasoning_details"] = std::move(details_);
    }
  }

  void read_delta(const json::object& delta) {
    // Nearly every delta is text alone.
    if (const std::string_view text = delta.size() == 1 ? string_at(delta, "content") : ""; !text.empty()) {
      builder().append(BlockType::text, text);
      return;
    }
    const std::string_view reasoning = string_at(delta, "reasoning_content");
    builder().append(BlockType::thinking, reasoning.empty() ? string_at(delta, "reasoning") : reasoning);
    for (const json::value& detail : array_at(delta, "reasoning_details")) {
      merge_detail(object_or_empty(detail));
    }
    builder().append(BlockType::text, string_at(delta, "content"));
    for (const json::value& part : array_at(delta, "content")) {
      builder().append(BlockType::text, string_at(object_or_empty(part), "text"));
    }
    if (const std::string_view refusal = string_at(delta, "refusal"); !refusal.empty()) {
      has_refused_ = true;
      builder().append(BlockType::text, refusal);
    }
    for (const json::value& call : array_at(delta, "tool_calls")) {
      read_call(object_or_empty(call));
    }
  }

  /// OpenRouter sends each of its reasoning details in fragments, which must go back as one.
  void merge_detail(const json::object& fragment) {
    const json::object* last = details_.empty() ? nullptr : &details_.back().get_object();
    if (last == nullptr || fragment.contains("data") ||
        integer_at(*last, "index") != integer_at(fragment, "index") ||
        string_at(*last, "type") != string_at(fragment, "type")) {
      details_.emplace_back(json::object());
    }
    json::object& detail = details_.back().get_object();
    for (const auto& member : fragment) {
      json::value& known = detail[member.key()];
      const bool is_prose = member.key() == "text" || member.key() == "summary";
      if (is_prose && known.is_string()) {
        known.get_string().append(string_at(fragment, member.key()));
      } else if (known.is_null() || known == "") {
        known = member.value();
      }
    }
  }

  void read_call(const json::object& delta) {
    const json::object& function = object_at(delta, "function");
    const std::size_t index =
        draft_for(string_at(delta, "id"), integer_at(delta, "index"), string_at(function, "name"));
    ReplyBuilder::Draft& draft = builder().drafts().at(index);
    if (draft.call_id.empty()) {
      draft.call_id = string_at(delta, "id");
    }
    if (draft.tool.empty()) {
      draft.tool = string_at(function, "name");
    }
    if (const json::value* signature = delta.if_contains("extra_content")) {
      draft.opaque["extra_content"] = *signature;
    }
    builder().append_arguments(index, string_at(function, "arguments"));
    if (const json::object& parsed = object_at(function, "arguments"); !parsed.empty()) {
      builder().append_arguments(index, dump(parsed));
    }
  }

  /// Servers omit the index, repeat it, omit ids or repeat them, so each is only a hint.
  std::size_t draft_for(std::string_view id, std::optional<std::int64_t> index, std::string_view name) {
    std::optional<std::size_t> draft = latest_call_;
    if (index) {
      const auto known = calls_.find(*index);
      draft = known == calls_.end() ? std::nullopt : std::optional(known->second);
    }
    if (!draft || begins_another(builder().drafts().at(*draft), id, name)) {
      draft = builder().open(BlockType::tool_use);
    }
    if (index) {
      calls_[*index] = *draft;
    }
    latest_call_ = draft;
    return *draft;
  }

  static bool begins_another(const ReplyBuilder::Draft& call, std::string_view id, std::string_view name) {
    if (!id.empty() && !call.call_id.empty()) {
      return id != call.call_id;
    }
    return !name.empty() && call.call_id.empty() && call.text.ends_with('}') && parse_json(call.text);
  }

  void stop(std::string_view reason) {
    if (reason == "length" || reason == "model_length") {
      stop_for(StopReason::max_tokens);
    } else if (reason == "content_filter") {
      stop_for(StopReason::refusal);
    } else if (reason == "insufficient_system_resource") {
      fail_with({FailureKind::overloaded, "the provider had too few resources to finish the reply"});
    } else if (reason == "error") {
      fail_with({FailureKind::server, "the provider ended the reply with an error"});
    } else {
      stop_for(StopReason::end_turn);
    }
  }

  void read_usage(const json::object& usage) {
    const json::object& details = object_at(usage, "prompt_tokens_details");
    counted() = {
        .input_tokens = count_at(usage, "prompt_tokens"),
        .output_tokens = count_at(usage, "completion_tokens"),
        .cache_hit_tokens =
            std::max(count_at(details, "cached_tokens"), count_at(usage, "prompt_cache_hit_tokens")),
        .cache_write_tokens = count_at(details, "cache_write_tokens"),
        .cost_usd = number_at(usage, "cost"),
    };
  }

  /// The search for a preamble ends after so many chunks in a row that repeat none.
  static constexpr int max_looks = 4;
  int looks_left_ = max_looks;
  std::string preamble_;
  std::string abridged_;

  /// From the stream's call index to the builder's.
  std::map<std::int64_t, std::size_t> calls_;
  std::optional<std::size_t> latest_call_;
  json::array details_;
  bool has_begun_ = false;
  bool has_refused_ = false;
};

}  // namespace

std::unique_ptr<StreamDecoder> make_chat_decoder() {
  return std::make_unique<ChatDecoder>();
}

}  // namespace engine::llm
