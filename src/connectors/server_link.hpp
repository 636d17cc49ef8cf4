#pragma once

#include <functional>
#include <list>
#include <memory>

#include "base/task_group.hpp"
#include "connectors/circuit_breaker.hpp"
#include "connectors/server_entry.hpp"

namespace engine::connectors {

struct ServerRequest {
  std::string method;
  json::object params;
  /// If set, the request is a list, and the result has all its pages under this name.
  std::string list_key;
  /// It may be sent again even if the server could have acted on it.
  bool repeatable = false;
  /// Nobody waits for it: it neither starts the server nor keeps it running.
  bool background = false;
  std::stop_token stop;
  mcp::Caller* caller = nullptr;
  net::HttpHeaders headers;
};

/// What is known of a server once it has started.
struct ServerFacts {
  mcp::TransportKind transport = mcp::TransportKind::stdio;
  std::string protocol_version;
  json::object capabilities;
  std::string instructions;
};

/// The link to one server. It starts the server for the first request, stops it when idle, reconnects, and
/// refuses requests at once while the server keeps failing.
class ServerLink : public std::enable_shared_from_this<ServerLink> {
 public:
  ServerLink(Executor executor, const Clock& clock, std::unique_ptr<mcp::Dialer> dialer,
             const ServerEntry& entry);

  /// Called when the server has started, or says that its tools have changed.
  std::function<void(bool just_started)> on_tools_stale;

  /// Starts the server if it is not running.
  Async<mcp::Outcome<>> reach();
  Async<mcp::Outcome<json::object>> request(ServerRequest request);

  /// Lets later starts skip negotiating the transport and the protocol revision.
  void remember(mcp::TransportKind transport, std::string_view protocol_version);
  /// Forgets failures and what was remembered. The next request starts the server anew.
  void reset();
  /// Stops the server unless a request is using it. The next request starts it again.
  Async<> shut_down();
  /// Closes the link permanently. Returns when the server's processes have ended.
  Async<> close();

  [[nodiscard]] bool is_degraded() const { return breaker_.is_open(); }
  [[nodiscard]] const std::string& last_outage() const { return last_outage_; }
  /// What the latest start found.
  [[nodiscard]] const ServerFacts& facts() const { return facts_; }

 private:
  struct Running {
    std::shared_ptr<mcp::Session> session;
    int users = 0;
  };

  Async<mcp::Outcome<std::shared_ptr<Running>>> acquire(std::stop_token stop);
  void begin_start();
  static Async<> start(std::shared_ptr<ServerLink> self);
  void adopt(mcp::Agreement agreement);
  Async<mcp::Outcome<json::object>> send_with_retry(const ServerRequest& request);
  Async<mcp::Outcome<json::object>> send(std::shared_ptr<Running> running, const ServerRequest& request);
  /// The current session takes no new requests, and closes after its last.
  void retire();
  void close_if_unused(const std::shared_ptr<Running>& running);
  static Async<> close_session(std::shared_ptr<ServerLink> self, std::shared_ptr<Running> running);
  void restart_idle_timer();
  Async<mcp::Outcome<>> pass_breaker(std::stop_token stop);
  void record_outage(const mcp::Fault& fault, int failures_at_start);

  TaskGroup background_;
  const Clock& clock_;
  std::unique_ptr<mcp::Dialer> dialer_;
  mcp::Approach configured_;
  mcp::Approach remembered_;
  Duration call_timeout_;
  Duration idle_time_;

  std::shared_ptr<Running> current_;
  std::list<std::shared_ptr<Running>> open_sessions_;
  ServerFacts facts_;
  bool starting_ = false;
  std::optional<mcp::Fault> start_fault_;
  Signal start_ended_;
  int requests_ = 0;
  Alarm idle_timer_;

  CircuitBreaker breaker_;
  std::string last_outage_;
  Alarm probe_timer_;
};

}  // namespace engine::connectors
