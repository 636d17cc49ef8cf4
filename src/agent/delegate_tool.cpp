#include "agent/delegate_tool.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/embedded.hpp"

namespace engine::agent {
namespace {

constexpr std::string_view input_schema = R"({
  "type": "object",
  "properties": {
    "task": {"type": "string", "pattern": "\\S", "description": "All that it needs to know, and what to report"},
    "agent": {"type": "string"},
    "tools": {"type": "array", "items": {"type": "string"}, "description": "To narrow its tools"}
  },
  "required": ["task"]
})";

std::string describe(const catalog::Catalog& catalog) {
  std::string description =
      "Give a self-contained task to a sub-agent, which sees nothing of this conversation, and get its "
      "report. Several calls in one reply run in parallel. Agents:";
  for (const auto& [name, agent] : catalog.agents) {
    description += fmt::format("\n- {}: {}", name, agent.description);
  }
  return description;
}

/// A model chooses among a product's own agents by their descriptions, so the tool stays listed for them.
std::string_view summary_for(const catalog::Catalog& catalog) {
  const auto is_stock = [](const auto& named) {
    const std::string path = fmt::format("catalog/agents/{}/agent.json", named.first);
    return std::ranges::count(embedded_files(), std::string_view(path), &EmbeddedFile::path) > 0;
  };
  return std::ranges::all_of(catalog.agents, is_stock)
             ? "delegate(task): give a self-contained task to a sub-agent"
             : "";
}

std::string agent_named_in(const json::object& input) {
  return std::string(input.contains("agent") ? string_at(input, "agent") : catalog::default_agent);
}

class DelegateTool : public tools::Tool {
 public:
  explicit DelegateTool(const catalog::Catalog& catalog)
      : tools::Tool({"delegate", describe(catalog), parse_stored_json(input_schema).as_object()},
                    {.summary = summary_for(catalog)}),
        agents_(catalog.agents) {}

  [[nodiscard]] tools::CallReview review(const json::object& input,
                                         const Workspace& /*workspace*/) const override {
    return {
        .replayable = true, .footprint = {.runs_program = true}, .targets = {.agent = agent_named_in(input)}};
  }

  Async<ToolOutput> run(json::object input, tools::CallContext context) override {
    if (context.task_id.empty()) {
      co_return tool_failure(Reason::unavailable, "a sub-agent can run only within a turn");
    }
    const auto found = agents_.find(agent_named_in(input));
    if (found == agents_.end()) {
      co_return tool_failure(Reason::invalid_input, "there is no such agent: use one that this tool lists");
    }
    const catalog::AgentDefinition& agent = found->second;
    tools::Delegation delegation{
        .name = agent.name,
        .system_prompt = fmt::format("{}\n{}", agent.system_prompt, embedded_file("prompts/sub-agent.md")),
        .task = std::string(string_at(input, "task")),
        .tools = agent.tools,
        .workspace_instructions = agent.workspace_instructions,
        .model = agent.model,
        .effort = agent.effort,
        .permissions = agent.permissions,
        .memory = agent.memory};
    if (input.contains("tools")) {
      delegation.tools = json::value_to<std::vector<std::string>>(input.at("tools"));
      std::erase_if(delegation.tools, [&](const std::string& tool) { return !agent.may_use(tool); });
    }
    co_return co_await context.delegator->delegate(std::move(delegation), context.stop);
  }

 private:
  /// A copy, since the catalog may be reloaded while the turn runs.
  decltype(catalog::Catalog::agents) agents_;
};

}  // namespace

void DelegateSource::follow(const catalog::Catalog& catalog) {
  tool_ = std::make_shared<DelegateTool>(catalog);
}

}  // namespace engine::agent
