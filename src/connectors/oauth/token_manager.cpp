#include "connectors/oauth/token_manager.hpp"

#include "base/log.hpp"
#include "connectors/oauth/token_requests.hpp"

namespace engine::connectors::oauth {

using namespace std::chrono_literals;

TokenManager::TokenManager(Executor executor, const Clock& clock, Web web, Account account)
    : background_(std::move(executor)),
      clock_(clock),
      web_(std::move(web)),
      account_(std::move(account)),
      next_refresh_(background_.executor()) {}

void TokenManager::update(const std::function<void(Account&)>& change) {
  change(account_);
  schedule();
  if (on_change) {
    on_change();
  }
}

bool TokenManager::can_refresh() const {
  return !closed_ && account_.grant && !account_.grant->refresh_token.empty();
}

void TokenManager::schedule() {
  next_refresh_.cancel();
  const auto& grant = account_.grant;
  if (!can_refresh() || !grant || !grant->expires_at) {
    return;
  }
  const auto margin = std::min<Time::duration>((*grant->expires_at - grant->issued_at) / 5, 5min);
  const Duration soonest = std::min<Duration>(1s * (1 << std::min(2 * failures_, 12)), 1h);
  const auto due = std::chrono::ceil<Duration>(*grant->expires_at - margin - clock_.now());
  next_refresh_.set(std::max(due, soonest), [this] { start_refresh(); });
}

void TokenManager::start_refresh() {
  if (account_.grant && can_refresh() && !std::exchange(refreshing_, true)) {
    background_.spawn(run_refresh(shared_from_this(), *account_.grant));
  }
}

Async<> TokenManager::run_refresh(std::shared_ptr<TokenManager> self, Grant grant) {
  const auto renewed = co_await refresh(self->web_, grant, self->clock_.now());
  self->refreshing_ = false;
  self->refreshed_.notify_all();
  if (!self->account_.grant || self->account_.grant->access_token != grant.access_token) {
    co_return;  // A new sign-in came first.
  }
  self->failures_ = renewed ? 0 : self->failures_ + 1;
  if (renewed) {
    self->update([&renewed](Account& account) { account.grant = *renewed; });
    co_return;
  }
  const TokenError& error = renewed.error();
  self->last_failure_ = error.message;
  log::warning("connectors", "a token was not refreshed", {.extra = {{"cause", error.message}}});
  if (!error.refused) {
    self->schedule();
    co_return;
  }
  self->update([&error](Account& account) {
    account.grant->access_token.clear();
    account.grant->refresh_token.clear();
    if (error.client_unknown && account.registration) {
      account.registration->forgotten = true;
    }
  });
}

Async<std::string> TokenManager::token(std::stop_token stop) {
  const auto& grant = account_.grant;
  // After a failed refresh, the old token is sent anyway, and a refusal of it starts the next refresh.
  if (grant && grant->expires_at && clock_.now() >= *grant->expires_at && failures_ == 0) {
    std::ignore = co_await renew(grant->access_token, std::move(stop));
  }
  co_return grant ? grant->access_token : "";
}

Async<mcp::Outcome<>> TokenManager::renew(std::string rejected, std::stop_token stop) {
  const auto& grant = account_.grant;
  const auto replaced = [&] {
    return grant && !grant->access_token.empty() && grant->access_token != rejected;
  };
  if (!replaced()) {
    start_refresh();
    while (refreshing_) {
      if (co_await refreshed_.wait(stop) == Wake::stopped) {
        co_return mcp::fault(mcp::FaultKind::stopped, "the call was cancelled");
      }
    }
  }
  if (!replaced() && !can_refresh()) {
    co_return mcp::fault(mcp::FaultKind::unauthorized, "there is no token to refresh");
  }
  if (!replaced() && failures_ > 0) {
    co_return mcp::fault(mcp::FaultKind::connection,
                         "its token could not be refreshed just now: " + last_failure_);
  }
  co_return mcp::Outcome<>{};
}

Async<> TokenManager::close(std::stop_token stop) {
  closed_ = true;
  next_refresh_.cancel();
  if (refreshing_) {
    co_await refreshed_.wait(std::move(stop));
  }
}

}  // namespace engine::connectors::oauth
