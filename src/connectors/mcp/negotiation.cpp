#include "connectors/mcp/negotiation.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "connectors/mcp/requests.hpp"

namespace engine::connectors::mcp {

namespace {

/// How long a server on a shared stream may ignore the probe before it is offered the handshake.
constexpr Duration probe_timeout = std::chrono::seconds(3);
/// The second start is given less time: the probe may have hung the server, or it may not speak MCP at all.
constexpr Duration second_start_timeout = std::chrono::seconds(10);

/// The result in which a server describes itself.
using Introduction = Outcome<json::object>;

Async<Introduction> discover(Session& session, CallOptions options) {
  session.use_version(modern_version);
  const auto result = CO_TRY(co_await complete_request(session, "server/discover", {}, std::move(options)));
  if (!lists_version(array_at(result, "supportedVersions"), modern_version)) {
    co_return fault(FaultKind::rejected, fmt::format("it does not offer the revision {}", modern_version));
  }
  co_return result;
}

Async<Introduction> handshake(Session& session, CallOptions options) {
  session.use_version("");
  json::object params{{"protocolVersion", legacy_versions.front()},
                      {"capabilities", client_capabilities()},
                      {"clientInfo", client_info()}};
  const auto result = CO_TRY(co_await session.request("initialize", std::move(params), options));
  const std::string_view version = string_at(result, "protocolVersion");
  if (std::ranges::find(legacy_versions, version) == legacy_versions.end()) {
    co_return fault(FaultKind::rejected,
                    fmt::format("it speaks the unknown revision \"{}\"", excerpt_of(version)));
  }
  CO_TRY(co_await session.confirm_handshake(std::string(version), options));
  co_return result;
}

/// Whether the server may be an older one, given how the probe failed.
bool may_be_legacy(const Fault& probe, TransportKind transport) {
  if (probe.code == rpc_code::unsupported_version) {
    return std::ranges::any_of(legacy_versions, [&probe](std::string_view version) {
      return lists_version(array_at(probe.data, "supported"), version);
    });
  }
  if (probe.code == rpc_code::header_mismatch || probe.code == rpc_code::missing_capability) {
    return false;
  }
  if (transport == TransportKind::http) {
    return probe.kind == FaultKind::rejected || probe.kind == FaultKind::garbled;
  }
  return probe.kind != FaultKind::stopped;
}

Async<Introduction> probe_then_handshake(Session& session, CallOptions options) {
  CallOptions probing = options;
  if (session.kind() != TransportKind::http) {
    probing.timeout = std::min(probe_timeout, options.timeout.value_or(probe_timeout));
  }
  auto probed = co_await discover(session, std::move(probing));
  if (probed || !may_be_legacy(probed.error(), session.kind())) {
    co_return probed;
  }
  auto agreed = co_await handshake(session, options);
  if (!agreed && agreed.error().kind == FaultKind::rejected && probed.error().kind == FaultKind::timed_out) {
    // It may be a modern server that was only slow to start.
    co_return co_await discover(session, std::move(options));
  }
  co_return agreed;
}

Async<Outcome<Agreement>> attempt(Dialer& dialer, Approach approach, std::stop_token stop) {
  StopScope dialing(co_await boost::asio::this_coro::executor, stop);
  dialing.stop_after(approach.timeout);
  const auto opened = co_await Session::open(dialer, approach.transport, dialing.token());
  if (!opened) {
    co_return dialing.timed_out() ? fault(FaultKind::timed_out, "it did not accept the connection in time")
                                  : std::unexpected(opened.error());
  }
  Session& session = **opened;
  const CallOptions options{.stop = std::move(stop), .timeout = approach.timeout};
  Introduction introduction;
  if (approach.era == Era::legacy || approach.transport == TransportKind::sse) {
    introduction = co_await handshake(session, options);
  } else if (approach.era == Era::modern) {
    introduction = co_await discover(session, options);
  } else {
    introduction = co_await probe_then_handshake(session, options);
  }
  if (!introduction) {
    co_await session.close();
    co_return std::unexpected(introduction.error());
  }
  co_return Agreement{.session = *opened,
                      .capabilities = object_at(*introduction, "capabilities"),
                      .instructions = std::string(string_at(*introduction, "instructions"))};
}

}  // namespace

Async<Outcome<Agreement>> negotiate(Dialer& dialer, Approach approach, std::stop_token stop) {
  auto agreement = co_await attempt(dialer, approach, stop);
  if (agreement || stop.stop_requested() || approach.era == Era::modern) {
    co_return agreement;
  }
  const Fault& first = agreement.error();
  if (approach.transport == TransportKind::http) {
    if (first.http_status == 400 || first.http_status == 404 || first.http_status == 405) {
      approach.transport = TransportKind::sse;
      auto older = co_await attempt(dialer, approach, stop);
      if (older || older.error().kind == FaultKind::unauthorized) {
        co_return older;
      }
    }
  } else if (approach.era == Era::automatic && approach.transport != TransportKind::sse) {
    approach.era = Era::legacy;
    if (first.kind == FaultKind::timed_out) {
      approach.timeout = std::min(approach.timeout, second_start_timeout);
    }
    co_return co_await attempt(dialer, approach, stop);
  }
  co_return agreement;
}

}  // namespace engine::connectors::mcp
