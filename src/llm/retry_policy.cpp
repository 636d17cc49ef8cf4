#include "llm/retry_policy.hpp"

#include <algorithm>

namespace engine::llm {

std::optional<Duration> retry_delay(const Failure& failure, int earlier_retries, Duration base,
                                    double chance) {
  constexpr Duration max_delay = std::chrono::seconds(60);
  constexpr int max_doublings = 4;
  constexpr double jitter = 0.25;
  if (!failure.is_transient() || failure.retry_after > max_delay) {
    return std::nullopt;
  }
  const Duration backoff = base * (1 << std::min(earlier_retries, max_doublings));
  return failure.retry_after.value_or(std::chrono::round<Duration>(backoff * (1 - jitter * chance)));
}

bool should_try_fallback(const Failure& failure) {
  return failure.kind != FailureKind::overflow && failure.kind != FailureKind::media &&
         failure.kind != FailureKind::policy && failure.kind != FailureKind::stopped;
}

}  // namespace engine::llm
