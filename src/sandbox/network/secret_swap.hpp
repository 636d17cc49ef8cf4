#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "net/address_policy.hpp"
#include "net/url.hpp"

namespace engine::sandbox {

/// A stored secret, and where it may go.
struct BoundSecret {
  std::string name;
  /// What commands get in its place.
  std::string placeholder;
  std::string value;
  std::vector<std::string> host_names;
  net::HostList hosts;

  /// Without TLS, it goes only to this machine, or to a port that its hosts name.
  [[nodiscard]] bool may_go_to(const net::Url& url) const;
};

using BoundSecrets = std::vector<BoundSecret>;

/// Null if none has that name.
const BoundSecret* find_secret(const BoundSecrets& secrets, std::string_view name);

class SecretSource {
 public:
  virtual ~SecretSource() = default;

  /// Sorted by name. Valid until the caller next waits.
  [[nodiscard]] virtual const BoundSecrets& bound() const = 0;
};

/// For one request: puts the secrets of its host into its headers, and takes them out of the response.
class SecretSwap {
 public:
  SecretSwap(const BoundSecrets& secrets, const net::Url& url);

  /// Whether any secret is bound to the host.
  [[nodiscard]] bool applies() const { return !spellings_.empty(); }
  /// Replaces the placeholders in a header's value, also inside `Basic` credentials.
  [[nodiscard]] std::string fill(std::string header_value) const;

  /// Overwrites each secret, plain or in a usual encoding, with as many asterisks, so that lengths still
  /// hold.
  [[nodiscard]] std::string mask(std::string text) const;
  /// The same for a body. It holds back an end that may be the start of a secret, until an empty piece ends
  /// it.
  std::string mask_piece(std::string_view piece);

 private:
  [[nodiscard]] std::string fill_plain(std::string text) const;

  BoundSecrets usable_;
  /// Longest first.
  std::vector<std::string> spellings_;
  std::string held_;
};

}  // namespace engine::sandbox
