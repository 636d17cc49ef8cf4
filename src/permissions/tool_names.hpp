#pragma once

// Rule files and hook scripts are often written for the Claude Agent SDK, which has other names for the
// tools.

#include <string>
#include <string_view>
#include <vector>

namespace engine::permissions {

/// Such as `Bash` for `bash`, and `mcp__mail__send` for `mail.send`. Any other tool keeps its name.
std::string sdk_name_of(std::string_view tool);

/// Every name by which a rule may mean this tool, such as `Edit` for `write_file`.
std::vector<std::string> rule_names_of(std::string_view tool);

/// Whether this is one of that SDK's own tools, which the Engine may not have.
bool is_sdk_tool(std::string_view name);

}  // namespace engine::permissions
