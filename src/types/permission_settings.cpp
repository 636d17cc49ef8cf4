#include "types/permission_settings.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace engine {
namespace {

constexpr auto mode_names = std::to_array<std::string_view>({"default", "acceptEdits", "plan", "dontAsk"});
constexpr auto members = std::to_array<std::string_view>({"allow", "ask", "deny", "mode", "defaultMode"});

std::optional<PermissionMode> read_mode(Fields& fields) {
  const auto name = fields.one_of(fields.find("mode") != nullptr ? "mode" : "defaultMode",
                                  {"default", "acceptEdits", "plan", "dontAsk"});
  if (!name) {
    return std::nullopt;
  }
  return static_cast<PermissionMode>(std::ranges::find(mode_names, *name) - mode_names.begin());
}

}  // namespace

std::string_view name_of(PermissionMode mode) {
  return mode_names.at(static_cast<std::size_t>(mode));
}

PermissionSettings read_permissions(Fields& parent) {
  const json::object* given = parent.object("permissions");
  if (given == nullptr) {
    return {};
  }
  Fields fields(*parent.find("permissions"), parent.path_of("permissions"));
  for (const auto& member : *given) {
    if (std::ranges::count(members, std::string_view(member.key())) == 0) {
      fields.reject(head_of(member.key(), 100), "is not one of: allow, ask, deny, mode");
    }
  }
  const std::vector<std::string> none;
  PermissionSettings settings{.allow = fields.strings("allow").value_or(none),
                              .ask = fields.strings("ask").value_or(none),
                              .deny = fields.strings("deny").value_or(none),
                              .mode = read_mode(fields)};
  parent.adopt(fields);
  return settings;
}

json::object to_json(const PermissionSettings& settings) {
  return {{"allow", json::value_from(settings.allow)},
          {"ask", json::value_from(settings.ask)},
          {"deny", json::value_from(settings.deny)},
          {"mode", settings.mode ? json::value(name_of(*settings.mode)) : json::value()}};
}

}  // namespace engine
