#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>

#include "base/async.hpp"

namespace engine::llm {

/// A circuit breaker that all calls to one model share. After a rate limit they all wait out the delay. Then
/// one trial call goes alone, and the rest follow once the provider has accepted it.
class QuotaGate {
 public:
  /// The right to send one request.
  class Pass {
   public:
    /// The provider took the request.
    void accepted();
    void rate_limited(Duration delay);

   private:
    friend class QuotaGate;
    struct EndTrial {
      void operator()(QuotaGate* gate) const;
    };

    QuotaGate* gate_ = nullptr;
    /// Set only for the trial call.
    std::unique_ptr<QuotaGate, EndTrial> trial_;
  };

  /// Empty on `stop`, or once more than `max_failed_trials` trials by others were rate-limited during the
  /// wait.
  Async<std::optional<Pass>> enter(int max_failed_trials, std::stop_token stop);

 private:
  /// Empty while the gate is open.
  std::optional<std::chrono::steady_clock::time_point> closed_until_;
  bool trial_is_running_ = false;
  std::int64_t failed_trials_ = 0;
  Signal changed_;
};

}  // namespace engine::llm
