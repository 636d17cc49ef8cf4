#pragma once

#include <string_view>
#include <vector>

namespace engine::catalog {

/// The parts of a Markdown text that are code, in order: fenced blocks, indented blocks and spans between
/// backticks. They point into the text.
std::vector<std::string_view> code_in(std::string_view markdown);

}  // namespace engine::catalog
