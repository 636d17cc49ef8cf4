#include "agent/context/cache_monitor.hpp"

#include <algorithm>

namespace engine::agent {
namespace {

constexpr std::size_t calls_considered = 3;
constexpr double min_healthy_ratio = 0.5;
// Providers cache no smaller prefix, and keep one for at least this long.
constexpr std::int64_t min_cached_prefix = 1024;
constexpr auto cache_lifetime = std::chrono::minutes(5);

/// The size of the previous call, if this one repeats it unchanged and soon enough.
std::int64_t cacheable_tokens(const journal::History& history, Time now) {
  const std::int64_t first = std::max(history.view.first_kept, history.view.rewritten_before);
  for (std::int64_t position = history.end() - 1; position >= first; --position) {
    if (const journal::HistoryEntry& entry = history.at(position); entry.message->role == Role::assistant) {
      return now - entry.message->created_at < cache_lifetime ? entry.context_tokens : 0;
    }
  }
  return 0;
}

}  // namespace

std::optional<event::CacheHitRatioAlert> CacheMonitor::observe(const journal::History& history,
                                                               const Usage& usage, Time now) {
  const std::int64_t cacheable = std::min(usage.input_tokens, cacheable_tokens(history, now));
  if (cacheable < min_cached_prefix) {
    return std::nullopt;
  }
  samples_.push_back({cacheable, usage.cache_hit_tokens});
  if (samples_.size() > calls_considered) {
    samples_.pop_front();
  }
  Sample total{0, 0};
  for (const Sample& sample : samples_) {
    total.cacheable_tokens += sample.cacheable_tokens;
    total.hit_tokens += sample.hit_tokens;
  }
  const double ratio = static_cast<double>(total.hit_tokens) / static_cast<double>(total.cacheable_tokens);
  const bool was_low =
      std::exchange(is_low_, samples_.size() == calls_considered && ratio < min_healthy_ratio);
  return is_low_ && !was_low ? std::optional(event::CacheHitRatioAlert{ratio, min_healthy_ratio})
                             : std::nullopt;
}

}  // namespace engine::agent
