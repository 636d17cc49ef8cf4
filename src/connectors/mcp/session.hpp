#pragma once

#include <functional>
#include <memory>

#include "base/task_group.hpp"
#include "connectors/mcp/transport.hpp"

namespace engine::connectors::mcp {

/// Receives the server's progress reports and questions during a request.
class Caller {
 public:
  virtual ~Caller() = default;

  /// Takes the parameters of `notifications/progress`.
  virtual void on_progress(const json::object& progress) = 0;
  /// Takes the parameters of `elicitation/create` and gives its result.
  virtual Async<json::object> elicit(json::object params, std::stop_token stop) = 0;
};

struct CallOptions {
  std::stop_token stop;
  /// The longest wait without progress. Time spent on a person's answer does not count.
  std::optional<Duration> timeout = std::chrono::seconds(60);
  /// Must outlive the request.
  Caller* caller = nullptr;
  net::HttpHeaders headers;
};

/// JSON-RPC over one transport: matches replies, keeps time limits, cancels, and answers the server's own
/// requests.
class Session : public std::enable_shared_from_this<Session> {
 public:
  /// Progress extends a request's timeout to at most this many times its length.
  static constexpr int max_timeout_factor = 30;

  static Async<Outcome<std::shared_ptr<Session>>> open(Dialer& dialer, TransportKind kind,
                                                       std::stop_token stop);
  Session(Executor executor, TransportKind kind, std::shared_ptr<Inbox> inbox,
          std::shared_ptr<Transport> transport);

  /// Decides the form of later messages. Empty means before a handshake.
  void use_version(std::string_view version) { version_ = version; }
  /// Ends a handshake that agreed on `version`.
  Async<Outcome<>> confirm_handshake(std::string version, CallOptions options);

  Async<Outcome<json::object>> request(std::string method, json::object params, CallOptions options);
  Async<> close();

  [[nodiscard]] bool is_open() const { return !inbox_->closed(); }
  [[nodiscard]] bool is_modern() const { return version_ == modern_version; }
  [[nodiscard]] TransportKind kind() const { return kind_; }
  [[nodiscard]] const std::string& version() const { return version_; }

  /// Called with the method of each notification that belongs to no request.
  std::function<void(std::string_view method)> on_notice;

 private:
  [[nodiscard]] Outgoing prepare(json::object message, net::HttpHeaders headers = {}) const;
  Async<Outcome<json::object>> await_reply(Pending& pending, const CallOptions& options);
  Async<> answer_question(Pending& pending, const CallOptions& options);
  [[nodiscard]] Fault timeout_fault(Duration waited) const;
  void take(const json::object& message);
  /// Sends a notification or a reply without waiting.
  void post(json::object message);
  static Async<> send_posted(std::shared_ptr<Session> self, Outgoing message);

  TaskGroup background_;
  TransportKind kind_;
  std::shared_ptr<Inbox> inbox_;
  std::shared_ptr<Transport> transport_;
  std::string version_;
  std::weak_ptr<Pending> subscription_;
  TaskGroup posts_{background_.executor()};
  bool closing_ = false;
  bool close_done_ = false;
  Signal closed_;
};

/// What the Engine tells servers about itself.
json::object client_info();
json::object client_capabilities();

}  // namespace engine::connectors::mcp
