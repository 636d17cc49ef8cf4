#include "agent/context/shown_media.hpp"

#include <algorithm>
#include <span>

#include "agent/context/compaction.hpp"
#include "agent/context/shown_history.hpp"

namespace engine::agent {
namespace {

/// Anthropic's limit on the images of one request.
constexpr std::size_t max_media = 100;
/// Gemini and Bedrock take requests of 20 MB.
constexpr std::size_t max_media_bytes = 16'000'000;

using ShownMedia = std::vector<ShownMedium>;

/// Without the documents that are sent as text, which no limit on media concerns.
ShownMedia sent_media(const journal::History& history) {
  ShownMedia sent = shown_media(history);
  std::erase_if(sent, [](const ShownMedium& medium) { return medium.block.is_text_only(); });
  return sent;
}

std::size_t bytes_of(std::span<const ShownMedium> media) {
  std::size_t bytes = 0;
  for (const ShownMedium& medium : media) {
    bytes += medium.block.base64 ? medium.block.base64->size() : 0;
  }
  return bytes;
}

void commit_view(Turn& turn, journal::ContextView view, std::span<const ShownMedium> left_out,
                 std::string_view reason) {
  view.rewritten_before = turn.log->history().end();
  journal::Entry entry{.view = std::move(view)};
  for (const ShownMedium& medium : left_out) {
    entry.events.emplace_back(event::LeftOut{"media", id_of(medium.block), std::string(reason)});
  }
  turn.log->commit(std::move(entry));
  offer_history_tool(turn);
}

/// The oldest messages lose their media until the rest is within the limits, but never the newest that has
/// any. Returns whether some did.
bool omit_oldest_media(Turn& turn, const ShownMedia& shown, std::size_t count, std::size_t bytes) {
  std::span<const ShownMedium> kept = shown;
  std::size_t kept_bytes = bytes_of(kept);
  while ((kept.size() > count || kept_bytes > bytes) && kept.front().position < kept.back().position) {
    for (const std::int64_t oldest = kept.front().position; kept.front().position == oldest;) {
      kept_bytes -= bytes_of(kept.first(1));
      kept = kept.subspan(1);
    }
  }
  const auto left_out = std::span(shown).first(shown.size() - kept.size());
  if (left_out.empty()) {
    return false;
  }
  journal::ContextView view = turn.log->history().view;
  view.media_before = left_out.back().position + 1;
  commit_view(turn, std::move(view), left_out, "it gave way to newer media; the model can read it again");
  return true;
}

/// Bytes that this model has accepted before are suspected last. An address may have expired since.
ShownMedia suspects_among(Turn& turn, const ShownMedia& shown, bool blames_media) {
  const auto& entries = turn.log->history().entries;
  const auto last_reply =
      std::find_if(entries.rbegin(), entries.rend(),
                   [](const journal::HistoryEntry& entry) { return entry.message->role == Role::assistant; });
  const bool is_same_model =
      last_reply != entries.rend() && last_reply->message->origin == turn.model().origin;
  ShownMedia suspects;
  std::ranges::copy_if(shown, std::back_inserter(suspects), [&](const ShownMedium& medium) {
    return medium.is_unanswered || (blames_media && (!is_same_model || !medium.block.base64));
  });
  return suspects.empty() && blames_media ? shown : suspects;
}

/// Returns the suspects that the provider refuses when sent alone. If it refuses none, they all count as at
/// fault only if its error blamed the media.
Async<ShownMedia> media_at_fault(Turn& turn, ShownMedia suspects, bool blames_media) {
  if (suspects.empty() || (suspects.size() == 1 && blames_media)) {
    co_return suspects;
  }
  std::vector<MediaBlock> blocks;
  std::ranges::transform(suspects, std::back_inserter(blocks), &ShownMedium::block);
  const std::vector<std::size_t> refused = co_await turn.models.find_refused_media(
      {.model = turn.agent.model, .task_id = turn.task_id()}, std::move(blocks), turn.stop.token());
  if (refused.empty() && blames_media) {
    co_return suspects;
  }
  ShownMedia at_fault;
  for (const std::size_t index : refused) {
    at_fault.push_back(suspects[index]);
  }
  co_return at_fault;
}

/// Another model may accept the media that the previous one refused.
void clear_rejections_of_other_model(Turn& turn) {
  const journal::ContextView& view = turn.log->history().view;
  if (!view.rejected_by.empty() && view.rejected_by != turn.model().origin) {
    journal::ContextView lifted = view;
    lifted.rejected_media.clear();
    lifted.rejected_by.clear();
    commit_view(turn, std::move(lifted), {}, "");
  }
}

}  // namespace

std::vector<MediaBlock> attachments_of_request(Turn& turn) {
  const journal::History& history = turn.log->history();
  const CurrentRequest request = current_request(turn);
  std::vector<MediaBlock> attachments;
  for (ShownMedium& medium : shown_media(history)) {
    const bool is_carried = medium.position < history.view.first_kept;
    if (is_carried ? history.view.attachments_turn == request.turn_id
                   : medium.is_from_user && medium.position >= request.start) {
      attachments.push_back(std::move(medium.block));
    }
  }
  return attachments;
}

ShownMedia shown_media(const journal::History& history) {
  const journal::ContextView& view = history.view;
  ShownMedia shown;
  if (!view.attachments.empty()) {
    const Message summary = summary_message(view);
    for (const MediaBlock* media : media_in(summary)) {
      shown.push_back({*media, view.first_kept - 1});
    }
  }
  std::int64_t last_reply = -1;
  for (std::int64_t position = view.first_kept; position < history.end(); ++position) {
    const Message& stored = *history.at(position).message;
    last_reply = stored.role == Role::assistant ? position : last_reply;
    if (!media_in(stored).empty()) {
      const auto message = shown_message(history, view, position);
      for (const MediaBlock* media : media_in(*message)) {
        shown.push_back({.block = *media, .position = position, .is_from_user = stored.role == Role::user});
      }
    }
  }
  for (ShownMedium& medium : shown) {
    medium.is_unanswered = medium.position > last_reply;
  }
  return shown;
}

void limit_media(Turn& turn) {
  clear_rejections_of_other_model(turn);
  const ShownMedia shown = sent_media(turn.log->history());
  // Each change empties the provider's cache, so half of the limit is freed at once.
  if (shown.size() > max_media || bytes_of(shown) > max_media_bytes) {
    omit_oldest_media(turn, shown, max_media / 2, max_media_bytes / 2);
  }
}

bool omit_older_half_of_media(Turn& turn) {
  const ShownMedia shown = sent_media(turn.log->history());
  return omit_oldest_media(turn, shown, shown.size() / 2, bytes_of(shown) / 2);
}

Async<bool> recover_from_media(Turn& turn, Error refusal) {
  const std::string_view reason = string_at(refusal.details, "reason");
  const ShownMedia shown = sent_media(turn.log->history());
  if (shown.empty() || (reason != "media" && reason != "invalid_request")) {
    co_return false;
  }
  if (flag_at(refusal.details, "too_much_media") && omit_older_half_of_media(turn)) {
    co_return true;
  }
  const bool blames_media = reason == "media";
  const ShownMedia at_fault =
      co_await media_at_fault(turn, suspects_among(turn, shown, blames_media), blames_media);
  if (at_fault.empty() || turn.stop.token().stop_requested()) {
    co_return false;
  }
  journal::ContextView view = turn.log->history().view;
  view.rejected_by = turn.model().origin;
  for (const ShownMedium& medium : at_fault) {
    view.rejected_media.push_back(identity_of(medium.block, medium.position));
  }
  commit_view(turn, std::move(view), at_fault, refusal.message);
  // An answer that ignored what the user has just attached would mislead, so that turn ends with the error.
  co_return std::ranges::none_of(
      at_fault, [](const ShownMedium& medium) { return medium.is_from_user && medium.is_unanswered; });
}

}  // namespace engine::agent
