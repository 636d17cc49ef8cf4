#pragma once

#include <set>
#include <string>
#include <string_view>

namespace engine::connectors::oauth {

/// A type of its own, because it has its own stored form.
struct Scopes : std::set<std::string> {};

Scopes parse_scopes(std::string_view text);
std::string to_text(const Scopes& scopes);

/// The Bearer part of a WWW-Authenticate header. What is absent is empty.
struct Challenge {
  std::string resource_metadata;
  Scopes scopes;
  std::string error;
};

Challenge parse_challenge(std::string_view header);

}  // namespace engine::connectors::oauth
