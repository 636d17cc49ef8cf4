#include "replay/stand_ins.hpp"

#include "connectors/tool_filter.hpp"

namespace engine::replay {
namespace {

class StandIn : public tools::Tool {
 public:
  StandIn(std::string name, json::object schema, tools::CallReview review)
      : tools::Tool({std::move(name), "The recording answers for this tool.", std::move(schema)}),
        review_(std::move(review)) {}

  [[nodiscard]] tools::CallReview review(const json::object& /*input*/,
                                         const Workspace& /*workspace*/) const override {
    return review_;
  }

  Async<ToolOutput> run(json::object /*input*/, tools::CallContext /*context*/) override {
    co_return tool_failure(Reason::unavailable, "the recording has no answer for this call");
  }

 private:
  tools::CallReview review_;
};

json::object any_input() {
  return {{"type", "object"}};
}

/// Null if the catalog has dropped the server or filters the tool out.
std::shared_ptr<tools::Tool> stand_in_for(const RecordedConnectorTool& tool,
                                          const catalog::Catalog& catalog) {
  if (const json::value* entry = catalog.mcp_servers.if_contains(tool.server)) {
    Fields fields(*entry);
    if (!connectors::read_tool_filter(fields, *entry).allows(tool.name) || fields.error()) {
      return nullptr;
    }
  } else if (tool.in_catalog) {
    return nullptr;
  }
  const permissions::action::CallConnector action{.ref_id = tool.server,
                                                  .server = tool.server,
                                                  .tool = tool.name,
                                                  .is_read_only = tool.declared_read_only};
  return std::make_shared<StandIn>(
      tool.server + "." + tool.name, tool.input_schema,
      tools::CallReview{.replayable = tool.read_only, .action = action, .irreversible = !tool.read_only});
}

/// Each call is asked about by itself, as the real tool's is.
class ForgetStandIn : public StandIn {
 public:
  ForgetStandIn() : StandIn("memory_forget", any_input(), {}) {}

  [[nodiscard]] tools::CallReview review(const json::object& input,
                                         const Workspace& /*workspace*/) const override {
    return {.action = permissions::action::Forget{dump(input)}, .irreversible = true};
  }
};

}  // namespace

tools::ToolList stand_ins_for(const Recording& recording, const catalog::Catalog& catalog) {
  tools::ToolList tools{std::make_shared<ForgetStandIn>()};
  for (const RecordedConnectorTool& recorded : recording.connector_tools) {
    if (auto tool = stand_in_for(recorded, catalog)) {
      tools.push_back(std::move(tool));
    }
  }
  return tools;
}

std::shared_ptr<tools::Tool> stand_in_for_turn_tool(const std::string& name) {
  const bool is_conditional = name == "read_history" || name == "read_attachment" || name == "search_tools";
  return is_conditional ? std::make_shared<StandIn>(name, any_input(), tools::CallReview{.replayable = true})
                        : nullptr;
}

}  // namespace engine::replay
