#pragma once

#include <limits>
#include <optional>

#include "journal/branch_map.hpp"
#include "journal/journal.hpp"
#include "journal/media_store.hpp"
#include "journal/task_labels.hpp"

namespace engine::journal {

struct TranscriptRange {
  /// The key of the last message. It is what an earlier page gave.
  std::optional<std::int64_t> cursor;
  /// The id of a message. Without a cursor, the page ends where the newest branch through it does.
  std::optional<std::string> branch;
  std::size_t limit = std::numeric_limits<std::size_t>::max();
};

struct TranscriptPage {
  /// Published messages, oldest first.
  json::array messages;
  /// Where the page of earlier messages ends, if there are any.
  std::optional<std::int64_t> earlier;
  std::vector<LeftBranch> branches;
  /// As a client sees them.
  Labels labels;
  /// Set if the messages have placeholders for the bytes of their media.
  std::optional<DeferredMedia> media;
};

/// The last messages of a task's conversation, as clients see them. Reads on a worker.
Async<Result<TranscriptPage>> read_transcript(Journal& journal, Task task, TranscriptRange range);

}  // namespace engine::journal
