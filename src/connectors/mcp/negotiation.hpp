#pragma once

#include "connectors/mcp/session.hpp"

namespace engine::connectors::mcp {

enum class Era { automatic, legacy, modern };

/// How to approach a server.
struct Approach {
  TransportKind transport = TransportKind::stdio;
  Era era = Era::automatic;
  /// For each step of starting, which may include a launcher's download.
  Duration timeout = std::chrono::seconds(60);
};

struct Agreement {
  std::shared_ptr<Session> session;
  json::object capabilities;
  /// What the server says about how to use it.
  std::string instructions;
};

/// Opens a session in the newest revision that the server speaks. It probes with `server/discover`, falls
/// back to the handshake, starts the server again if the probe ended or hung it, and from Streamable HTTP
/// falls back to HTTP+SSE. On failure nothing is left running.
Async<Outcome<Agreement>> negotiate(Dialer& dialer, Approach approach, std::stop_token stop);

}  // namespace engine::connectors::mcp
