#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <stop_token>

#include "base/async.hpp"
#include "connectors/mcp/protocol.hpp"

namespace engine::connectors::mcp {

/// A request that waits for its reply, with what the server has said about it meanwhile.
struct Pending {
  std::int64_t id = 0;
  /// Somebody is there to answer the server's questions.
  bool attended = false;
  std::optional<Outcome<json::object>> reply;
  std::deque<json::object> progress;
  /// Whole `elicitation/create` requests. The first stays until it has been answered.
  std::deque<json::object> questions;
  /// Stopped when the first question no longer needs an answer.
  std::stop_source question_cancelled;
  Signal changed;

  /// The first outcome wins.
  void settle(Outcome<json::object> outcome);
};

/// Routes everything that one server connection sends. Transports put text in; the client waits on Pendings.
class Inbox {
 public:
  /// A server that sends more than this many messages or stray lines in `flood_window` is cut off.
  static constexpr int flood_limit = 20'000;
  static constexpr std::chrono::seconds flood_window{10};

  /// For notifications and requests that belong to no call.
  std::function<void(const json::object& message)> on_message;

  std::shared_ptr<Pending> expect(bool attended);
  void forget(std::int64_t id) { pending_.erase(id); }
  [[nodiscard]] bool awaits(std::int64_t id) const;

  /// One message or batch. `carrier` is the request on whose HTTP response it came.
  void deliver(std::string_view text, std::optional<std::int64_t> carrier = std::nullopt);
  /// The same, but a large message is parsed on a worker. `text` must stay as it is meanwhile.
  Async<> receive(std::string_view text, std::optional<std::int64_t> carrier = std::nullopt);
  /// The connection is over: every waiting request fails with `cause`. Only the first call counts.
  void close(Fault cause);

  [[nodiscard]] const std::optional<Fault>& closed() const { return closed_; }
  /// The last text that was not JSON-RPC, if any came since the last reply.
  [[nodiscard]] const std::string& stray_text() const { return stray_text_; }

 private:
  bool admit();
  void route(std::string_view text, Result<json::value> parsed, std::optional<std::int64_t> carrier);
  void sort(json::object message, std::optional<std::int64_t> carrier);
  void take_reply(json::object message, std::optional<std::int64_t> carrier);
  bool take_question(const json::object& message, std::optional<std::int64_t> carrier);
  void take_cancellation(const json::object& params);
  [[nodiscard]] Pending* find(std::optional<std::int64_t> id) const;

  std::int64_t next_id_ = 1;
  std::map<std::int64_t, std::shared_ptr<Pending>> pending_;
  std::optional<Fault> closed_;
  std::string stray_text_;
  std::chrono::steady_clock::time_point window_start_;
  int window_count_ = 0;
};

}  // namespace engine::connectors::mcp
