#pragma once

#include "journal/journal.hpp"
#include "memory/memory.hpp"
#include "tools/tool.hpp"

namespace engine {

class Eraser;

inline constexpr std::string_view forget_tool_name = "memory_forget";

/// `memory_search`, `knowledge_search`, `knowledge_write`, `memory_episode_write`, `memory_forget` and
/// `working_memory_write`. All but the last also work outside a task.
class MemoryTools : public ToolSource {
 public:
  /// Both must outlive the tools.
  MemoryTools(Memory& memory, Journal& journal, Eraser& eraser);

  ToolList tools() override { return tools_; }

 private:
  ToolList tools_;
};

}  // namespace engine
