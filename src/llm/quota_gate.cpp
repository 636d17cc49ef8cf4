#include "llm/quota_gate.hpp"

#include <algorithm>

namespace engine::llm {

using Steady = std::chrono::steady_clock;

Async<std::optional<QuotaGate::Pass>> QuotaGate::enter(int max_failed_trials, std::stop_token stop) {
  const std::int64_t tolerated = failed_trials_ + max_failed_trials;
  Pass pass;
  pass.gate_ = this;
  while (closed_until_) {
    if (failed_trials_ > tolerated) {
      co_return std::nullopt;
    }
    const auto left = std::chrono::ceil<Duration>(*closed_until_ - Steady::now());
    const bool is_due = left <= Duration(0);
    if (is_due && !trial_is_running_) {
      trial_is_running_ = true;
      pass.trial_.reset(this);
      break;
    }
    if (co_await changed_.wait(stop, is_due ? std::nullopt : std::optional(left)) == Wake::stopped) {
      co_return std::nullopt;
    }
  }
  co_return pass;
}

void QuotaGate::Pass::accepted() {
  if (trial_ && gate_->closed_until_ <= Steady::now()) {
    gate_->closed_until_.reset();
  }
  trial_.reset();
}

void QuotaGate::Pass::rate_limited(Duration delay) {
  const Steady::time_point until = Steady::now() + delay;
  gate_->closed_until_ = std::max(until, gate_->closed_until_.value_or(until));
  gate_->failed_trials_ += trial_ ? 1 : 0;
  trial_.reset();
}

void QuotaGate::Pass::EndTrial::operator()(QuotaGate* gate) const {
  gate->trial_is_running_ = false;
  gate->changed_.notify_all();
}

}  // namespace engine::llm
