#pragma once

#include <functional>
#include <memory>

#include "base/task_group.hpp"
#include "connectors/oauth/account.hpp"
#include "connectors/oauth/web.hpp"
#include "connectors/transports/http_endpoint.hpp"

namespace engine::connectors::oauth {

/// Holds one connection's account and keeps its token fresh: shortly before it expires, and when the server
/// refuses it. One refresh runs at a time, for all callers, and is never cancelled, since its reply may hold
/// the only copy of the next refresh token.
class TokenManager final : public mcp::TokenSource, public std::enable_shared_from_this<TokenManager> {
 public:
  TokenManager(Executor executor, const Clock& clock, Web web, Account account);

  /// Called after each change, before anybody uses it. It must store the account durably.
  std::function<void()> on_change;

  [[nodiscard]] const Account& account() const { return account_; }
  [[nodiscard]] const Web& web() const { return web_; }
  void update(const std::function<void(Account&)>& change);

  /// Sets the timer of the next refresh. `update` does so too.
  void schedule();
  /// Lets a running refresh finish, and starts no other.
  Async<> close(std::stop_token stop = {});

  Async<std::string> token(std::stop_token stop) override;
  Async<mcp::Outcome<>> renew(std::string rejected, std::stop_token stop) override;

 private:
  [[nodiscard]] bool can_refresh() const;
  void start_refresh();
  static Async<> run_refresh(std::shared_ptr<TokenManager> self, Grant grant);

  TaskGroup background_;
  const Clock& clock_;
  Web web_;
  Account account_;
  bool refreshing_ = false;
  bool closed_ = false;
  int failures_ = 0;
  std::string last_failure_;
  Signal refreshed_;
  Alarm next_refresh_;
};

}  // namespace engine::connectors::oauth
