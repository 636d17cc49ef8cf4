#include "recall/memory_tool.hpp"

#include "brain/transaction.hpp"

namespace engine::recall {

MemoryTool::MemoryTool(memory::Memory& memory, journal::Journal& journal, std::string_view name,
                       std::string description, std::string_view schema, tools::ToolTraits traits)
    : tools::Tool({std::string(name), std::move(description), parse_stored_json(schema).as_object()},
                  std::move(traits)),
      memory_(memory),
      journal_(journal) {}

tools::CallReview MemoryTool::review(const json::object& /*input*/, const Workspace& /*workspace*/) const {
  return {.targets = {.changes_things = true}};
}

std::optional<ToolOutput> MemoryTool::refusal_for(const json::object& /*input*/,
                                                  const tools::CallContext& call) const {
  if (traits().needs_recall && !call.memory.recall) {
    return tool_failure(Reason::permission_denied, "recall from memory is turned off here");
  }
  if (traits().needs_storing && !call.memory.store) {
    return tool_failure(Reason::permission_denied, "storing in memory is turned off here");
  }
  return std::nullopt;
}

void MemoryTool::note_shown(const tools::CallContext& call, const std::vector<std::string>& item_ids) const {
  if (const auto task = journal_.tasks.find(call.task_id)) {
    brain::Transaction transaction(journal_.brain.database());
    for (const std::string& id : item_ids) {
      journal_.tasks.add_recall(task->key, id);
    }
    transaction.commit();
  }
}

}  // namespace engine::recall
