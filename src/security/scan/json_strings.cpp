#include "security/scan/json_strings.hpp"

#include "security/secrets.hpp"

namespace engine::security::scan {
namespace {

void rewrite_names(json::object& object, const Rewrite& rewrite) {
  json::object renamed(object.storage());
  for (auto& member : object) {
    std::string name = rewrite(member.key(), "");
    while (renamed.contains(name)) {
      name += std::to_string(renamed.size());
    }
    renamed.emplace(name, std::move(member.value()));
  }
  object = std::move(renamed);
}

}  // namespace

void rewrite_strings(json::value& value, const Rewrite& rewrite, std::string_view name) {
  if (auto* text = value.if_string()) {
    const std::string rewritten = rewrite(*text, name);
    if (rewritten != std::string_view(*text)) {
      *text = rewritten;
    }
  } else if (auto* array = value.if_array()) {
    for (auto& item : *array) {
      rewrite_strings(item, rewrite);
    }
  } else if (auto* object = value.if_object()) {
    bool names_change = false;
    for (auto& member : *object) {
      const std::string_view key = member.key();
      rewrite_strings(member.value(), rewrite, key);
      names_change = names_change || (key.size() >= Secrets::min_length && rewrite(key, "") != key);
    }
    if (names_change) {
      rewrite_names(*object, rewrite);
    }
  }
}

}  // namespace engine::security::scan
