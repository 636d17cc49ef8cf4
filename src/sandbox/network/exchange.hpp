#pragma once

#include "net/pipe.hpp"
#include "sandbox/network/host_gate.hpp"

namespace engine::sandbox {

struct Gateway;

/// Serves one request to the proxy: a CONNECT, which becomes a tunnel, or one for a whole URL, which the
/// Engine makes itself. With `ends_tls`, it also makes the request inside a CONNECT to the host of a secret.
/// The connection is closed afterwards, so every request passes the gate.
Async<> serve_exchange(net::Pipe client, Gateway& gateway, HostGate& gate, bool ends_tls,
                       std::stop_token stop);

}  // namespace engine::sandbox
