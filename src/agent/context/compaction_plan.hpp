#pragma once

#include <cstdint>

#include "journal/context_view.hpp"

namespace engine::agent {

struct ContextSize {
  /// The estimate for the messages alone.
  std::int64_t estimated_messages = 0;
  /// The best figure for the whole request: the provider's last count plus what came since, if that is
  /// higher.
  std::int64_t tokens = 0;
};

/// `prefix_tokens` is the estimate for the system prompt and the tools.
ContextSize measure(const journal::History& history, std::int64_t prefix_tokens);

struct CompactionPlan {
  /// The next view, complete but for the summary's text if there is to be a new one.
  journal::ContextView view;
  /// How long that text may be.
  std::size_t summary_bytes = 0;
};

/// The request that a turn is serving. What the user attached to it outlasts a summary.
struct CurrentRequest {
  std::string turn_id;
  /// The position of its first message.
  std::int64_t start = 0;
};

/// Plans to bring the messages well below `budget` estimated tokens, losing as little as possible: it clears
/// old results, cuts the newest only if they are too big by themselves, and summarises if that is not enough.
/// It never separates a call from its result, and always keeps the last message and its round.
CompactionPlan plan_compaction(const journal::History& history, std::int64_t budget,
                               const CurrentRequest& request);

}  // namespace engine::agent
