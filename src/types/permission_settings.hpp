#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/fields.hpp"

namespace engine {

enum class PermissionMode { standard, accept_edits, plan, dont_ask };

/// Rules and a mode, as the catalog, an agent or a turn gives them. permissions/ reads the rules.
struct PermissionSettings {
  std::vector<std::string> allow;
  std::vector<std::string> ask;
  std::vector<std::string> deny;
  std::optional<PermissionMode> mode;
};

/// The published name, such as "acceptEdits".
std::string_view name_of(PermissionMode mode);

/// Reads the member `permissions`. An unknown member in it is refused, since it may be a misspelt `deny`.
PermissionSettings read_permissions(Fields& parent);
json::object to_json(const PermissionSettings& settings);

}  // namespace engine
