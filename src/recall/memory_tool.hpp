#pragma once

#include "journal/journal.hpp"
#include "memory/memory.hpp"
#include "tools/tool.hpp"

namespace engine::recall {

/// What the tools on memory have in common.
class MemoryTool : public tools::Tool {
 public:
  MemoryTool(memory::Memory& memory, journal::Journal& journal, std::string_view name,
             std::string description, std::string_view schema, tools::ToolTraits traits = {});

  [[nodiscard]] tools::CallReview review(const json::object& input,
                                         const Workspace& workspace) const override;
  /// A turn is not offered a tool that its memory settings rule out, but /rpc can name one.
  [[nodiscard]] std::optional<ToolOutput> refusal_for(const json::object& input,
                                                      const tools::CallContext& call) const override;

 protected:
  /// Records the recall, so that forgetting one of these items reaches the call's task.
  void note_shown(const tools::CallContext& call, const std::vector<std::string>& item_ids) const;

  memory::Memory& memory_;
  journal::Journal& journal_;
};

}  // namespace engine::recall
