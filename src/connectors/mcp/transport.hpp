#pragma once

#include <memory>
#include <stop_token>

#include "base/async.hpp"
#include "connectors/mcp/inbox.hpp"
#include "net/http_message.hpp"

namespace engine::connectors::mcp {

BOOST_DEFINE_ENUM_CLASS(TransportKind, stdio, http, sse, websocket)

struct Outgoing {
  std::string text;
  /// Set for a request.
  std::optional<std::int64_t> id;
  bool modern = false;
  /// Only the HTTP transports send these.
  net::HttpHeaders headers;
};

/// Carries messages to one server, and puts what comes back in the Inbox that it was opened with.
class Transport {
 public:
  virtual ~Transport() = default;

  /// Success means only that the message was handed over; its reply comes through the Inbox.
  virtual Async<Outcome<>> send(Outgoing message, std::stop_token stop) = 0;
  /// Called once a handshake has agreed on `version`.
  virtual Async<> begin_session(std::string /*version*/, std::stop_token /*stop*/) { co_return; }
  /// Returns when whatever the transport started has ended. It must be called, once.
  virtual Async<> close() = 0;
};

/// Opens transports to one server.
class Dialer {
 public:
  virtual ~Dialer() = default;

  virtual Async<Outcome<std::shared_ptr<Transport>>> dial(TransportKind kind, std::shared_ptr<Inbox> inbox,
                                                          std::stop_token stop) = 0;
};

}  // namespace engine::connectors::mcp
