#pragma once

#include <optional>

#include "journal/journal.hpp"

namespace engine::journal {

struct TranscriptPage {
  /// Published messages, oldest first.
  json::array messages;
  /// Where the page of earlier messages ends, if there are any.
  std::optional<std::int64_t> earlier;
};

/// The last `limit` messages of a task's conversation up to `last`, as clients see them. Reads on a worker.
Async<Result<TranscriptPage>> read_transcript(Journal& journal, std::int64_t task,
                                              std::optional<std::int64_t> last, std::size_t limit);

}  // namespace engine::journal
