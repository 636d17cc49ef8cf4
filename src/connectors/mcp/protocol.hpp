#pragma once

// The MCP and JSON-RPC constants and error types that the whole client shares.

#include <array>
#include <expected>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace engine::connectors::mcp {

/// The stateless revision.
inline constexpr std::string_view modern_version = "2026-07-28";
/// The revisions with a handshake, newest first.
inline constexpr auto legacy_versions =
    std::to_array<std::string_view>({"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"});

inline constexpr std::size_t max_message_bytes = std::size_t{32} << 20;

namespace rpc_code {
inline constexpr int method_not_found = -32601;
inline constexpr int header_mismatch = -32020;
inline constexpr int missing_capability = -32021;
inline constexpr int unsupported_version = -32022;
inline constexpr int url_elicitation_required = -32042;
}  // namespace rpc_code

enum class FaultKind {
  /// The server could not be started or reached, or went away.
  connection,
  timed_out,
  /// What it sent breaks the protocol or a limit.
  garbled,
  /// It answered with a JSON-RPC error or an HTTP 4xx.
  rejected,
  /// It wants credentials, or wider ones.
  unauthorized,
  session_expired,
  stopped,
};

struct Fault {
  FaultKind kind = FaultKind::connection;
  std::string message;
  /// False means that the server did not act on the request.
  bool may_have_run = false;
  int http_status = 0;
  /// Of a JSON-RPC error.
  std::optional<std::int64_t> code;
  json::object data;
  /// The WWW-Authenticate header, when `unauthorized`.
  std::string challenge;
};

template <class T = void>
using Outcome = std::expected<T, Fault>;

std::unexpected<Fault> fault(FaultKind kind, std::string message, bool may_have_run = false);
/// For a message past `max_message_bytes`.
Fault oversize_fault();
/// From the `error` member of a reply.
Fault rejection(const json::object& error);

/// A short, visible, one-line piece of what a server wrote, for a message.
std::string excerpt_of(std::string_view text);

/// Whether an array of versions holds that one.
bool lists_version(const json::array& versions, std::string_view version);

}  // namespace engine::connectors::mcp
