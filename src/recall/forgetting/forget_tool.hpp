#pragma once

#include "journal/journal.hpp"
#include "memory/memory.hpp"
#include "tools/tool.hpp"

namespace engine::recall {

class Eraser;

inline constexpr std::string_view forget_tool_name = "memory_forget";

/// All three must outlive the tool.
std::shared_ptr<tools::Tool> make_forget_tool(memory::Memory& memory, journal::Journal& journal,
                                              Eraser& eraser);

}  // namespace engine::recall
