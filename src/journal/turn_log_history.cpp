// The part of TurnLog that keeps the conversation in memory, as far as the model is shown it.

#include <algorithm>

#include "journal/masking.hpp"
#include "journal/turn_log.hpp"
#include "types/message_weight.hpp"

namespace engine::journal {
namespace {

/// What scanning a result costs beside its text, as a number of bytes.
constexpr std::size_t result_overhead_bytes = 64;

/// Others may share the message, so it is copied if `is_affected` holds for any of its media.
void change_media(HistoryEntry& entry, const auto& is_affected, const auto& change) {
  if (std::ranges::none_of(media_in(*entry.message), is_affected)) {
    return;
  }
  const auto changed = std::make_shared<Message>(*entry.message);
  for (MediaBlock* media : media_in(*changed)) {
    if (is_affected(media)) {
      change(*media);
    }
  }
  entry.message = changed;
}

void release_unshown_media(History& history) {
  std::int64_t position = history.view.first_kept;
  for (HistoryEntry& entry : history.entries) {
    if (!history.view.shows_media_of(entry.message->role, position++)) {
      change_media(
          entry, [](const MediaBlock* media) { return media->base64 != nullptr; },
          [](MediaBlock& media) { media.base64.reset(); });
    }
  }
}

/// It stops counting at `large_input_bytes`.
std::size_t result_bytes_from(const History& history, std::int64_t position) {
  std::size_t bytes = 0;
  for (; position < history.end() && bytes < large_input_bytes; ++position) {
    for (const ToolResult* result : blocks_of<ToolResult>(*history.at(position).message)) {
      bytes += result_overhead_bytes + result->output.text.size();
    }
  }
  return bytes;
}

/// The first position that `covered` lacks. After a summary, all must be read again.
std::int64_t first_unscanned(const History& history,
                             const std::optional<std::pair<std::int64_t, std::int64_t>>& covered) {
  return covered && covered->first == history.view.first_kept ? covered->second : history.view.first_kept;
}

void scan_results(const History& history, std::int64_t position, security::ResultSecrets& secrets) {
  if (position == history.view.first_kept) {
    secrets = security::ResultSecrets();
    secrets.add(std::make_shared<std::string>(history.view.summary));
  }
  for (; position < history.end(); ++position) {
    add_results(secrets, history.at(position).message);
  }
}

}  // namespace

bool TurnLog::is_history_current() const {
  return history_ && (is_draft_ || erasures_seen_ == journal_.erasures);
}

const History& TurnLog::history() {
  if (!is_history_current()) {
    history_ = journal_.messages.history(task_.leaf.value(), history_.value_or(History()));
    erasures_seen_ = journal_.erasures;
  }
  return *history_;
}

const security::ResultSecrets& TurnLog::result_secrets() {
  const History& known = history();
  scan_results(known, first_unscanned(known, results_read_), result_secrets_);
  results_read_ = {known.view.first_kept, known.end()};
  return result_secrets_;
}

Async<> TurnLog::read_ahead() {
  if (!is_history_current()) {
    const std::int64_t leaf = task_.leaf.value();
    const std::int64_t erasures = journal_.erasures;
    std::optional<History> read = journal_.messages.short_history(leaf);
    if (!read) {
      const History known = history_.value_or(History());
      read = co_await journal_.brain.read(
          [&](brain::Database& reader) { return MessageStore(reader).history(leaf, known); });
    }
    // Only the turn itself adds messages, and it has been waiting.
    history_ = std::move(read);
    erasures_seen_ = erasures;
  }

  const std::int64_t position = first_unscanned(history(), results_read_);
  if (result_bytes_from(history(), position) >= large_input_bytes) {
    const History known = history();
    security::ResultSecrets secrets = result_secrets_;
    co_await off_loop([&] {
      scan_results(known, position, secrets);
      std::ignore = secrets.distinctive();
    });
    result_secrets_ = std::move(secrets);
    results_read_ = {known.view.first_kept, known.end()};
  }
}

void TurnLog::reload_image(const std::string& digest) {
  const auto is_outdated = [&](const MediaBlock* media) {
    return media->digest == digest && media->base64 && !media->is_prepared;
  };
  const auto reload = [this](MediaBlock& media) { journal_.messages.load_for_model(media); };
  std::ignore = history();
  for (HistoryEntry& entry : history_->entries) {
    change_media(entry, is_outdated, reload);
  }
  for (MediaBlock& media : history_->view.attachments) {
    if (is_outdated(&media)) {
      reload(media);
    }
  }
}

void TurnLog::advance_history(Entry& entry) {
  std::vector<HistoryEntry>& entries = history_->entries;
  if (!entry.context.empty()) {
    auto amended = std::make_shared<Message>(*entries.back().message);
    amended->content.insert(amended->content.end(), entry.context.begin(), entry.context.end());
    entries.back() = {std::move(amended), entries.back().context_tokens};
  }
  for (Message& message : entry.messages) {
    // A result that was held across a restart has only the digests of its media.
    for (MediaBlock* media : media_in(message)) {
      if (!media->base64) {
        journal_.messages.load_for_model(*media);
      }
    }
    entries.push_back({std::make_shared<Message>(std::move(message)), entry.context_tokens});
  }
  if (entry.view) {
    history_->change_view(std::move(*entry.view));
    release_unshown_media(*history_);
  }
}

}  // namespace engine::journal
