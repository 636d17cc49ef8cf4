#pragma once

#include <string>
#include <string_view>

namespace engine::catalog {

/// The Engine's name or pattern for a tool that a published skill or agent lists, such as `read_file` for
/// `Read` and `mail.send` for `mcp__mail__send`. Any other name stays as it is.
std::string own_tool_name(std::string_view published);

}  // namespace engine::catalog
