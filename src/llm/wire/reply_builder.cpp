#include "llm/wire/reply_builder.hpp"

#include <utility>

#include "base/text.hpp"

namespace engine::llm {
namespace {

/// Leaves room for the levels that a request or an API response wraps around a call's input.
constexpr std::size_t max_argument_depth = max_json_depth - 16;

ToolCall to_call(ReplyBuilder::Draft draft, bool may_be_cut) {
  ToolCall call{
      .id = std::move(draft.call_id), .name = std::move(draft.tool), .opaque = std::move(draft.opaque)};
  const bool means_no_arguments = trim(draft.text).empty() && !may_be_cut;
  auto input = parse_json(means_no_arguments ? "{}" : std::string_view(draft.text), max_argument_depth);
  if (input && input->is_object()) {
    call.input = std::move(input->get_object());
  } else if (may_be_cut) {
    call.defect =
        "the reply reached its output limit before this call's arguments were complete; "
        "do the work in smaller calls";
  } else {
    call.defect =
        input ? "the arguments are not a JSON object" : "the arguments are " + input.error().message;
  }
  return call;
}

/// Adds `text` as deltas like `kind`, of which none is too long to be masked and stored at once.
template <class Delta>
void show(Delta kind, std::string_view text, std::vector<ReplyPiece>& pieces) {
  for (; text.size() > max_delta_bytes; text.remove_prefix(std::get<Delta>(pieces.back()).text.size())) {
    const std::string_view head = head_of(text, max_delta_bytes);
    std::get<Delta>(pieces.emplace_back(kind)).text = head.empty() ? text.substr(0, max_delta_bytes) : head;
  }
  kind.text = text;
  pieces.emplace_back(std::move(kind));
}

}  // namespace

std::size_t ReplyBuilder::open(BlockType type) {
  close();
  pieces_.emplace_back(event::BlockStarted{static_cast<int>(drafts_.size()), type});
  drafts_.push_back({.type = type});
  is_open_ = true;
  return drafts_.size() - 1;
}

void ReplyBuilder::close() {
  if (std::exchange(is_open_, false)) {
    pieces_.emplace_back(event::BlockStopped{static_cast<int>(drafts_.size() - 1), drafts_.back().type});
  }
}

void ReplyBuilder::append(BlockType type, std::string_view text) {
  if (text.empty()) {
    return;
  }
  if (!is_open(type)) {
    open(type);
  }
  drafts_.back().text += text;
  bytes_ += text.size();
  show(ReplyDelta{.type = type}, text, pieces_);
}

void ReplyBuilder::append_arguments(std::size_t index, std::string_view fragment) {
  Draft& draft = drafts_.at(index);
  draft.text += fragment;
  bytes_ += fragment.size();
  // Some servers name the tool after its first arguments.
  if (draft.tool.empty() || draft.shown >= draft.text.size()) {
    return;
  }
  const auto news = std::string_view(draft.text).substr(std::exchange(draft.shown, draft.text.size()));
  // Clients get one event for all that a read brought, and one piece is masked faster than its many parts.
  auto* last = pieces_.empty() ? nullptr : std::get_if<CallDelta>(&pieces_.back());
  if (last != nullptr && last->block_index == index && last->text.size() + news.size() <= max_delta_bytes) {
    last->text += news;
  } else {
    show(CallDelta{index, draft.call_id, draft.tool}, news, pieces_);
  }
}

std::vector<ReplyPiece> ReplyBuilder::take_pieces() {
  return std::exchange(pieces_, {});
}

Reply ReplyBuilder::finish(StopReason reason) {
  close();
  Reply reply{.stop_reason = reason == StopReason::tool_use ? StopReason::end_turn : reason};
  for (Draft& draft : drafts_) {
    if (draft.type == BlockType::text) {
      reply.content.emplace_back(TextBlock{std::move(draft.text), std::move(draft.opaque)});
    } else if (draft.type == BlockType::thinking) {
      reply.content.emplace_back(ThinkingBlock{std::move(draft.text), std::move(draft.opaque)});
    } else if (reason != StopReason::refusal) {
      const bool was_cut = reason == StopReason::max_tokens;
      const bool is_last = &draft == &drafts_.back();
      reply.content.emplace_back(to_call(std::move(draft), was_cut && is_last));
      reply.stop_reason = was_cut ? reason : StopReason::tool_use;
    }
  }
  return reply;
}

}  // namespace engine::llm
