#include "catalog/mcp_file.hpp"

#include <fmt/format.h>

#include "catalog/spelling.hpp"

namespace engine::catalog {
namespace {

bool is_wrapper(std::string_view name, const json::value& value) {
  const std::string letters = folded(name);
  const json::object& members = object_or_empty(value);
  const auto is_text = [&](std::string_view member) { return !string_at(members, member).empty(); };
  return (letters == "mcpservers" || letters == "servers" || letters == "contextservers" ||
          letters == "mcp") &&
         value.is_structured() && !is_text("command") && !is_text("url");
}

using Entries = std::vector<std::pair<std::string, const json::value*>>;

void collect(const json::value& level, Entries& entries) {
  if (const json::array* list = level.if_array()) {
    for (const json::value& entry : *list) {
      entries.emplace_back(string_at(object_or_empty(entry), "name"), &entry);
    }
  }
  const json::object& members = object_or_empty(level);
  const bool has_wrapper = std::ranges::any_of(
      members, [](const auto& member) { return is_wrapper(member.key(), member.value()); });
  for (const auto& member : members) {
    const json::object& entry = object_or_empty(member.value());
    const bool is_setting = has_wrapper ? !entry.contains("command") && !entry.contains("url")
                                        : member.key() == "$schema" || member.key() == "inputs";
    if (is_wrapper(member.key(), member.value())) {
      collect(member.value(), entries);
    } else if (!is_setting) {
      entries.emplace_back(member.key(), &member.value());
    }
  }
}

}  // namespace

json::object servers_in(const json::value& document, std::vector<std::string>& warnings) {
  if (!document.is_structured()) {
    warnings.emplace_back("it must be an object, such as {\"mcpServers\": {}}");
  }
  Entries entries;
  collect(document, entries);
  json::object servers;
  for (const auto& [written, entry] : entries) {
    const std::string name = hyphenated(written);
    const std::string quoted = dump(json::value(written));
    const bool is_anothers =
        name != written && std::ranges::count(entries, name, &Entries::value_type::first) > 0;
    if (name.empty()) {
      warnings.push_back(fmt::format("the server {} is skipped: its name needs letters from A to Z", quoted));
    } else if (is_anothers || !servers.emplace(name, *entry).second) {
      warnings.push_back(fmt::format("the server {} is skipped: another is named {}", quoted, name));
    } else if (name != written) {
      warnings.push_back(fmt::format("the server {} is named {} here", quoted, name));
    }
  }
  return servers;
}

}  // namespace engine::catalog
