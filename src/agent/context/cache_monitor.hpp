#pragma once

#include <deque>
#include <optional>

#include "journal/context_view.hpp"
#include "types/event.hpp"

namespace engine::agent {

/// Notices when the provider's prompt cache is not being hit, which multiplies the bill.
class CacheMonitor {
 public:
  /// Takes the usage of a call that was sent `history`. Gives an alert when the ratio of the last few calls
  /// that should have hit falls too low, and none again until it has recovered.
  std::optional<event::CacheHitRatioAlert> observe(const journal::History& history, const Usage& usage,
                                                   Time now);

 private:
  struct Sample {
    std::int64_t cacheable_tokens;
    std::int64_t hit_tokens;
  };

  std::deque<Sample> samples_;
  bool is_low_ = false;
};

}  // namespace engine::agent
