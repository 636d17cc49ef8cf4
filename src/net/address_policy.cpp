#include "net/address_policy.hpp"

#include <algorithm>
#include <cstring>

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netinet/in.h>

#include "base/text.hpp"

namespace engine::net {

namespace {

constexpr std::size_t ipv4_offset = 12;

IpAddress from_ipv4(const void* four_bytes) {
  IpAddress address;
  address.bytes[10] = address.bytes[11] = 0xff;
  std::memcpy(&address.bytes[ipv4_offset], four_bytes, 4);
  return address;
}

/// `range` is written as in "10.0.0.0/8" or "fc00::/7".
bool is_in(const IpAddress& address, std::string_view range) {
  const std::size_t slash = range.find('/');
  const IpAddress first = IpAddress::parse(range.substr(0, slash)).value_or(IpAddress{});
  const std::int64_t bits =
      parse_integer(range.substr(slash + 1)).value_or(0) + (range.contains(':') ? 0 : 96);
  for (std::int64_t bit = 0; bit < bits; ++bit) {
    if (((address.bytes.at(bit / 8) ^ first.bytes.at(bit / 8)) & (0x80 >> (bit % 8))) != 0) {
      return false;
    }
  }
  return true;
}

struct Range {
  std::string_view text;
  AddressKind kind;
};

// From IANA's special-purpose registries. The first match wins, and what is left is reserved.
constexpr auto ranges = std::to_array<Range>({
    {"169.254.0.0/16", AddressKind::link_local},
    {"fe80::/10", AddressKind::link_local},
    {"100.100.100.200/32", AddressKind::link_local},  // Alibaba Cloud
    {"168.63.129.16/32", AddressKind::link_local},    // Azure
    {"fd00:ec2::/32", AddressKind::link_local},       // AWS
    {"fd20:ce::254/128", AddressKind::link_local},    // Google Cloud
    {"127.0.0.0/8", AddressKind::loopback},
    {"::1/128", AddressKind::loopback},
    {"10.0.0.0/8", AddressKind::private_network},
    {"100.64.0.0/10", AddressKind::private_network},
    {"172.16.0.0/12", AddressKind::private_network},
    {"192.168.0.0/16", AddressKind::private_network},
    {"198.18.0.0/15", AddressKind::private_network},
    {"fc00::/7", AddressKind::private_network},
    {"0.0.0.0/8", AddressKind::reserved},
    {"192.0.0.0/24", AddressKind::reserved},
    {"192.0.2.0/24", AddressKind::reserved},
    {"192.88.99.0/24", AddressKind::reserved},
    {"198.51.100.0/24", AddressKind::reserved},
    {"203.0.113.0/24", AddressKind::reserved},
    {"224.0.0.0/3", AddressKind::reserved},
    {"2001::/23", AddressKind::reserved},
    {"2001:db8::/32", AddressKind::reserved},
    {"3fff::/20", AddressKind::reserved},
    {"0.0.0.0/0", AddressKind::global},
    {"2000::/3", AddressKind::global},
});

/// One spelling for each host.
std::string normal_host(std::string_view host) {
  if (const auto address = IpAddress::parse(host)) {
    return address->to_string();
  }
  if (host.ends_with('.')) {
    host.remove_suffix(1);
  }
  return ascii_lower(host);
}

bool is_host_pattern(std::string_view pattern) {
  if (pattern == "*" || IpAddress::parse(pattern)) {
    return true;
  }
  if (pattern.starts_with("*.")) {
    pattern.remove_prefix(2);
  }
  return std::ranges::all_of(split(pattern, '.'), [](std::string_view label) {
    return !label.empty() && label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == label.npos;
  });
}

std::string_view describe(AddressKind kind) {
  switch (kind) {
    case AddressKind::global:
      return "global";
    case AddressKind::loopback:
      return "loopback";
    case AddressKind::private_network:
      return "private";
    case AddressKind::link_local:
      return "link-local or metadata";
    case AddressKind::reserved:
      break;
  }
  return "reserved";
}

}  // namespace

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  if (text.contains('\0')) {
    return std::nullopt;
  }
  if (in_addr ipv4{}; inet_pton(AF_INET, std::string(text).c_str(), &ipv4) == 1) {
    return from_ipv4(&ipv4);
  }
  if (text.starts_with('[') && text.ends_with(']')) {
    text = text.substr(1, text.size() - 2);
  }
  IpAddress address;
  if (inet_pton(AF_INET6, std::string(text.substr(0, text.find('%'))).c_str(), address.bytes.data()) == 1) {
    return address;
  }
  return std::nullopt;
}

std::optional<IpAddress> IpAddress::of_socket(const sockaddr& address) {
  if (address.sa_family == AF_INET) {
    return from_ipv4(&reinterpret_cast<const sockaddr_in&>(address).sin_addr);
  }
  if (address.sa_family != AF_INET6) {
    return std::nullopt;
  }
  IpAddress result;
  std::memcpy(result.bytes.data(), &reinterpret_cast<const sockaddr_in6&>(address).sin6_addr,
              result.bytes.size());
  return result;
}

std::string IpAddress::to_string() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (*this == from_ipv4(&bytes[ipv4_offset])) {
    return inet_ntop(AF_INET, &bytes[ipv4_offset], text.data(), text.size());
  }
  return inet_ntop(AF_INET6, bytes.data(), text.data(), text.size());
}

AddressKind kind_of(const IpAddress& address) {
  if (is_in(address, "64:ff9b::/96")) {
    return kind_of(from_ipv4(&address.bytes[ipv4_offset]));
  }
  if (is_in(address, "2002::/16")) {
    return kind_of(from_ipv4(&address.bytes[2]));
  }
  for (const auto& range : ranges) {
    if (is_in(address, range.text)) {
      return range.kind;
    }
  }
  return AddressKind::reserved;
}

bool is_loopback_host(std::string_view host) {
  if (const auto address = IpAddress::parse(host)) {
    return is_in(*address, "127.0.0.0/8") || is_in(*address, "::1/128");
  }
  const std::string name = normal_host(host);
  return name == "localhost" || name.ends_with(".localhost");
}

Result<HostList> HostList::parse(std::string_view text) {
  HostList list;
  for (const std::string_view piece : split(text, ',')) {
    const std::string_view entry = trim(piece);
    if (entry.empty()) {
      continue;
    }
    const std::size_t colon = IpAddress::parse(entry) ? std::string_view::npos : entry.rfind(':');
    const std::string pattern = normal_host(entry.substr(0, colon));
    std::optional<std::int64_t> port;
    if (colon != std::string_view::npos) {
      port = parse_integer(entry.substr(colon + 1)).value_or(0);
    }
    if (!is_host_pattern(pattern) || (port && (*port < 1 || *port > UINT16_MAX))) {
      return fail(
          ErrorCode::validation_failed,
          fmt::format("\"{}\" is not a host such as example.com, *.example.com or example.com:8443", entry));
    }
    list.add(pattern, port);
  }
  return list;
}

void HostList::add(std::string_view host, std::optional<std::uint16_t> port) {
  entries_.push_back({.pattern = normal_host(host), .port = port});
}

bool HostList::contains(std::string_view host, std::uint16_t port) const {
  const std::string name = normal_host(host);
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    return entry.port.value_or(port) == port && matches_pattern(entry.pattern, name);
  });
}

bool HostList::names_exactly(std::string_view host, std::uint16_t port) const {
  const std::string name = normal_host(host);
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    return entry.port.value_or(port) == port && entry.pattern == name;
  });
}

bool HostList::names_exactly(std::string_view host) const {
  return std::ranges::count(entries_, normal_host(host), &Entry::pattern) > 0;
}

bool HostList::names_port(std::string_view host, std::uint16_t port) const {
  const std::string name = normal_host(host);
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    return entry.port == port && matches_pattern(entry.pattern, name);
  });
}

Result<> AddressPolicy::check(std::string_view host, std::uint16_t port, const IpAddress& resolved) const {
  const AddressKind kind = kind_of(resolved);
  const std::string address = resolved.to_string();
  const bool named = allowed_hosts.names_exactly(host, port);
  if (kind == AddressKind::global || allowed_hosts.names_exactly(address, port) ||
      (kind == AddressKind::loopback && (allow_loopback || named)) ||
      (kind == AddressKind::private_network && (allow_private || named))) {
    return {};
  }
  return fail(ErrorCode::permission_denied,
              fmt::format("{} is at the {} address {}, which is refused unless NETWORK_ALLOWLIST names it",
                          host, describe(kind), address));
}

}  // namespace engine::net
