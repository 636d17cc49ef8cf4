#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

struct sockaddr;

namespace engine::net {

/// An IPv6 address, or an IPv4 one in its mapped form (::ffff:a.b.c.d).
struct IpAddress {
  std::array<std::uint8_t, 16> bytes{};

  /// Dotted decimal, or IPv6 with or without brackets and a zone. Anything else is a name.
  static std::optional<IpAddress> parse(std::string_view text);
  static std::optional<IpAddress> of_socket(const sockaddr& address);
  [[nodiscard]] std::string to_string() const;

  bool operator==(const IpAddress&) const = default;
};

enum class AddressKind {
  global,
  loopback,
  /// Local networks, carrier-grade NAT and unique local IPv6.
  private_network,
  /// Link-local addresses and the other places where clouds serve instance metadata.
  link_local,
  /// Unspecified, multicast, broadcast, documentation and the other special ranges.
  reserved,
};

/// An IPv6 address that carries an IPv4 one (mapped, NAT64, 6to4) is judged by that.
AddressKind kind_of(const IpAddress& address);

/// Whether a URL's host means this machine without asking DNS: `localhost`, a name below it, or an address.
bool is_loopback_host(std::string_view host);

/// Hosts as NETWORK_ALLOWLIST gives them: `example.com`, `*.example.com` (any name below it, not itself),
/// `10.0.0.5` or `[::1]`, each with an optional `:port`; or `*` for all. Letter case and a final dot do not
/// count.
class HostList {
 public:
  /// Reads comma-separated entries. The error quotes the first bad one.
  static Result<HostList> parse(std::string_view text);

  /// Adds one exact host; without a port, for all its ports.
  void add(std::string_view host, std::optional<std::uint16_t> port = std::nullopt);

  [[nodiscard]] bool contains(std::string_view host, std::uint16_t port) const;
  /// Like `contains`, but wildcards do not count.
  [[nodiscard]] bool names_exactly(std::string_view host, std::uint16_t port) const;
  /// The same, for any port.
  [[nodiscard]] bool names_exactly(std::string_view host) const;
  /// Like `contains`, but only an entry that has that port counts.
  [[nodiscard]] bool names_port(std::string_view host, std::uint16_t port) const;
  [[nodiscard]] bool empty() const { return entries_.empty(); }

 private:
  struct Entry {
    std::string pattern;
    std::optional<std::uint16_t> port;
  };
  std::vector<Entry> entries_;
};

/// Where a connection may go when somebody else chose the address. By default: global addresses only.
struct AddressPolicy {
  bool allow_loopback = false;
  bool allow_private = false;
  /// A host named exactly here may be on a loopback or private address; a wildcard does not grant that, since
  /// others may control names below it. Link-local and reserved addresses must be listed as addresses.
  HostList allowed_hosts;

  /// Judges the address that `host` resolved to. A refusal is `permission_denied` and says why.
  [[nodiscard]] Result<> check(std::string_view host, std::uint16_t port, const IpAddress& resolved) const;
};

}  // namespace engine::net
