#pragma once

#include "journal/journal.hpp"
#include "memory/memory.hpp"
#include "tools/tool.hpp"

namespace engine::recall {

class Eraser;

/// `memory_search`, `knowledge_search`, `knowledge_write`, `memory_episode_write`, `memory_forget` and
/// `working_memory_write`. All but the last also work outside a task.
class MemoryTools : public tools::ToolSource {
 public:
  /// All three must outlive the tools.
  MemoryTools(memory::Memory& memory, journal::Journal& journal, Eraser& eraser);

  tools::ToolList tools() override { return tools_; }

 private:
  tools::ToolList tools_;
};

}  // namespace engine::recall
