#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "types/message.hpp"

namespace engine::journal {

/// How the model is shown a conversation. Compaction changes this and never the messages. Numbers are
/// positions: the first message of a conversation is at 0.
struct ContextView {
  /// Messages before this are replaced by the summary, the requests and the files.
  std::int64_t first_kept = 0;
  std::string summary;
  std::vector<std::string> requests;
  std::vector<std::string> files;
  /// What the user attached to the request of the turn `attachments_turn`, if that is among those messages.
  std::vector<MediaBlock> attachments;
  std::string attachments_turn;

  /// Bulky tool results before this are left out.
  std::int64_t cleared_before = 0;
  /// Tool results before this are cut to `clip_bytes`.
  std::int64_t clipped_before = 0;
  std::int64_t clip_bytes = 0;

  /// Media before this is left out to make space for newer media.
  std::int64_t media_before = 0;
  /// Digests and addresses of media that the model `rejected_by` would not take.
  std::vector<std::string> rejected_media;
  std::string rejected_by;

  /// Context blocks from these sources are left out, and so are tool results that are such a block.
  std::vector<std::string> hidden_sources;

  /// Names the system prompt and tool list that were last sent.
  std::string prefix_digest;
  /// Messages before this were written with a different prefix, so their signed reasoning is no longer valid.
  std::int64_t rewritten_before = 0;

  /// False if the model does not get the media of the message at `position`, whose bytes are then not kept.
  [[nodiscard]] bool shows_media_of(Role role, std::int64_t position) const {
    return position >= media_before && (role != Role::tool || position >= cleared_before);
  }
  bool operator==(const ContextView&) const = default;
};

struct HistoryEntry {
  std::shared_ptr<const Message> message;
  /// For a reply, the input and output tokens of its call, as the provider counted them.
  std::int64_t context_tokens = 0;
  /// Of the stored content that it was read from, if it was.
  std::optional<std::size_t> stored_hash;
};

/// The part of a conversation that the model still sees: `entries[0]` is at `view.first_kept`.
struct History {
  ContextView view;
  std::vector<HistoryEntry> entries;

  /// Drops the entries that the new view has summarised.
  void change_view(ContextView next) {
    entries.erase(entries.begin(), entries.begin() + (next.first_kept - view.first_kept));
    view = std::move(next);
  }

  [[nodiscard]] std::int64_t end() const { return view.first_kept + std::ssize(entries); }
  [[nodiscard]] const HistoryEntry& at(std::int64_t position) const {
    return entries.at(static_cast<std::size_t>(position - view.first_kept));
  }
};

}  // namespace engine::journal
