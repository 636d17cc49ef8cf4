#include "connectors/oauth/challenge.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"

namespace engine::connectors::oauth {

namespace {

void skip(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

std::string take_until(std::string_view& text, std::string_view characters) {
  std::string word(text.substr(0, text.find_first_of(characters)));
  text.remove_prefix(word.size());
  return word;
}

std::string take_value(std::string_view& text) {
  if (!text.starts_with('"')) {
    return take_until(text, " \t,");
  }
  std::string value;
  std::size_t at = 1;
  for (; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) {
      ++at;
    }
    value += text[at];
  }
  text.remove_prefix(std::min(at + 1, text.size()));
  return value;
}

}  // namespace

Scopes parse_scopes(std::string_view text) {
  Scopes scopes;
  for (const std::string_view scope : split(text, ' ')) {
    if (!scope.empty()) {
      scopes.emplace(scope);
    }
  }
  return scopes;
}

std::string to_text(const Scopes& scopes) {
  return fmt::to_string(fmt::join(scopes, " "));
}

Challenge parse_challenge(std::string_view header) {
  Challenge challenge;
  std::string scheme;
  for (skip(header, " \t,"); !header.empty(); skip(header, " \t,")) {
    const std::string word = ascii_lower(take_until(header, " \t,="));
    skip(header, " \t");
    if (!header.starts_with('=')) {
      scheme = word;
      continue;
    }
    skip(header, "= \t");
    std::string value = take_value(header);
    if (scheme != "bearer") {
      continue;
    }
    if (word == "resource_metadata") {
      challenge.resource_metadata = std::move(value);
    } else if (word == "scope") {
      challenge.scopes = parse_scopes(value);
    } else if (word == "error") {
      challenge.error = std::move(value);
    }
  }
  return challenge;
}

}  // namespace engine::connectors::oauth
