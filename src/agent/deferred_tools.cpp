#include "agent/deferred_tools.hpp"

#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "agent/loop.hpp"
#include "agent/tool_search.hpp"
#include "base/text.hpp"
#include "catalog/builtin_names.hpp"
#include "llm/wire/names.hpp"

namespace engine::agent {
namespace {

constexpr std::size_t max_direct_tools = 64;
constexpr std::size_t max_direct_bytes = 100'000;
/// OpenAI takes 128, and a turn may add a few of its own later.
constexpr std::size_t max_offered_tools = 120;
/// Fewer definitions are hardly longer than those of the two tools that would replace them.
constexpr std::ptrdiff_t min_rare_tools = 4;
constexpr std::size_t max_quoted_argument_bytes = 500;
constexpr std::string_view dispatcher_name = "use_tool";

using SharedTool = std::shared_ptr<tools::Tool>;

const json::object& dispatcher_schema() {
  static const json::object schema = parse_stored_json(R"({"type":"object","required":["name"],"properties":{
      "name":{"type":"string"},"arguments":{"type":"object"}}})")
                                         .as_object();
  return schema;
}

/// Gives the model a definition to call. A call gets this far only if it names no other tool.
class Dispatcher final : public tools::ReplayableTool {
 public:
  explicit Dispatcher(std::string description)
      : ReplayableTool({std::string(dispatcher_name), std::move(description), dispatcher_schema()}) {}

  Async<ToolOutput> run(json::object /*input*/, tools::CallContext /*context*/) override {
    co_return tool_failure(Reason::invalid_input, "`name` must be that of another tool");
  }
};

bool is_of_connector(const SharedTool& tool) {
  return tool->traits().is_deferrable;
}

bool is_skill(const SharedTool& tool) {
  return tool->definition().name.starts_with("skill.");
}

bool is_added(const SharedTool& tool) {
  return !catalog::is_builtin_tool(tool->definition().name);
}

using ToolGroup = bool (*)(const SharedTool&);

bool is_too_large(const tools::ToolList& tools, ToolGroup is_in_group) {
  std::size_t count = 0;
  std::size_t bytes = 0;
  for (const auto& tool : tools) {
    if (is_in_group(tool)) {
      bytes += definition_text(tool->definition()).size();
      if (++count > max_direct_tools || bytes > max_direct_bytes) {
        return true;
      }
    }
  }
  return false;
}

void defer_group(Turn& turn, const auto& is_in_group) {
  std::ranges::copy_if(turn.tools, std::back_inserter(turn.deferred_tools), is_in_group);
  std::erase_if(turn.tools, is_in_group);
}

/// An agent that asks for a tool by more than `*` means to use it, so that tool stays listed.
void defer_rare_tools(Turn& turn) {
  const auto is_rare = [&](const SharedTool& tool) {
    const auto names_it = [&](const std::string& pattern) {
      return pattern != "*" && matches_pattern(pattern, tool->definition().name);
    };
    return !tool->traits().summary.empty() && std::ranges::none_of(turn.agent.tools, names_it);
  };
  // A client's tool may have one of these names.
  const bool are_names_free = !turn.find_tool("search_tools") && !turn.find_tool(dispatcher_name);
  if (are_names_free && std::ranges::count_if(turn.tools, is_rare) >= min_rare_tools) {
    defer_group(turn, is_rare);
  }
}

void defer_surplus_tools(Turn& turn) {
  for (const ToolGroup group : {is_of_connector, is_skill}) {
    if (is_too_large(turn.tools, group)) {
      defer_group(turn, group);
    }
  }
  for (const ToolGroup group : {is_of_connector, is_skill, is_added}) {
    if (turn.tools.size() > max_offered_tools) {
      defer_group(turn, group);
    }
  }
}

std::string describe_search(const tools::ToolList& deferred) {
  std::set<std::string_view> sources;
  for (const auto& tool : deferred) {
    if (const std::string_view name = tool->definition().name; tool->traits().summary.empty()) {
      sources.insert(name.contains('.') ? name.substr(0, name.find('.')) : "the application's own");
    }
  }
  if (sources.empty()) {
    return "Gives the full definition of a tool that use_tool lists.";
  }
  return fmt::format(
      "Finds further tools ({}) and gives their definitions; call them with use_tool. Give a few words for "
      "what you want to do, an exact tool name, or a pattern such as SERVER.* to list names.",
      fmt::join(sources, ", "));
}

std::string describe_dispatcher(const tools::ToolList& deferred) {
  std::string lines;
  for (const auto& tool : deferred) {
    if (const std::string_view summary = tool->traits().summary; !summary.empty()) {
      lines.append("\n").append(summary);
    }
  }
  return lines.empty() ? "Calls a tool that search_tools has found, with arguments that fit its input_schema."
                       : "Calls one of these tools, or any that search_tools gives:" + lines;
}

/// A model that has not read a definition guesses at names, and most tools ignore those that they lack.
std::string unknown_arguments(const ToolCall& call, const ToolDefinition& tool) {
  const json::object& known = object_at(tool.input_schema, "properties");
  std::string names;
  for (const auto& member : call.input) {
    if (!known.empty() && !known.contains(member.key()) && names.size() < max_quoted_argument_bytes) {
      names.append(names.empty() ? "" : ", ").append(head_of(member.key(), max_quoted_argument_bytes));
    }
  }
  return names;
}

NeededDefinition definition_for(const ToolDefinition& tool, std::string_view unknown_names = "") {
  const std::string remark =
      unknown_names.empty() ? ""
                            : fmt::format(" It does not list these arguments of yours: {}.", unknown_names);
  return {.block = {"tool " + tool.name, fmt::format("[The definition of {}, for use_tool.{}]\n{}", tool.name,
                                                     remark, definition_text(tool))},
          .corrects_call = !unknown_names.empty()};
}

std::set<std::string, std::less<>> tools_called_by_name(const journal::History& history) {
  std::set<std::string, std::less<>> names;
  for (const journal::HistoryEntry& entry : history.entries) {
    for (const ToolCall* call : blocks_of<ToolCall>(*entry.message)) {
      if (!call->is_wrapped) {
        names.insert(call->name);
      }
    }
  }
  return names;
}

}  // namespace

void defer_tools(Turn& turn) {
  defer_rare_tools(turn);
  defer_surplus_tools(turn);
  if (const tools::ToolList& deferred = turn.deferred_tools; !deferred.empty()) {
    turn.tools.push_back(make_search_tool(describe_search(deferred), deferred, turn.loop.tool_index()));
    turn.tools.push_back(std::make_shared<Dispatcher>(describe_dispatcher(deferred)));
  }
}

bool list_refused_tools(Turn& turn, const Error& failure) {
  // These are the words of Gemini and of Groq for a call of a tool that was not listed.
  const bool is_call_refused =
      failure.message.contains("UNEXPECTED_TOOL_CALL") || failure.message.contains("not in request.tools");
  if (!is_call_refused && string_at(failure.details, "reason") != "invalid_request") {
    return false;
  }
  const auto called = tools_called_by_name(turn.log->history());
  const std::size_t listed_before = turn.tools.size();
  for (const auto& tool : turn.deferred_tools) {
    const bool is_suspect =
        called.contains(tool->definition().name) || (is_call_refused && !tool->traits().summary.empty());
    if (is_suspect && turn.tools.size() < max_offered_tools && std::ranges::count(turn.tools, tool) == 0) {
      turn.tools.push_back(tool);
    }
  }
  return turn.tools.size() > listed_before;
}

ToolCall unwrapped(ToolCall call) {
  const std::string name(call.name == dispatcher_name ? string_at(call.input, "name") : "");
  if (name.empty() || call.is_wrapped || !call.defect.empty()) {
    return call;
  }
  json::value* arguments = call.input.if_contains("arguments");
  if (arguments != nullptr && arguments->is_string()) {
    // Some models write a free-form object as a string of JSON.
    if (auto parsed = parse_json(arguments->get_string()); parsed && parsed->is_object()) {
      *arguments = std::move(*parsed);
    }
  }
  if (arguments == nullptr || arguments->is_null()) {
    // Others put the arguments beside the name.
    call.input.erase("name");
    call.input.erase("arguments");
  } else if (arguments->is_object()) {
    json::object input = std::move(arguments->get_object());
    call.input = std::move(input);
  } else {
    return call;
  }
  call.name = name;
  call.is_wrapped = true;
  return call;
}

void resolve_deferred(ToolCall& call, const Turn& turn) {
  if (turn.deferred_tools.empty()) {
    return;
  }
  call = unwrapped(std::move(call));
  if (turn.find_tool(call.name) != nullptr) {
    return;
  }
  // The model may spell the name as it would be if the tool were listed, such as `server__action`.
  const llm::ToolAliases aliases{llm::SharedTools()};
  for (const tools::ToolList* tools : {&turn.deferred_tools, &turn.tools}) {
    for (const auto& tool : *tools) {
      if (aliases.alias_of(tool->definition().name) == call.name) {
        call.name = tool->definition().name;
        return;
      }
    }
  }
}

std::vector<NeededDefinition> needed_definitions(const Turn& turn) {
  std::map<std::string_view, NeededDefinition> by_name;
  for (const journal::CallState& state : turn.state().calls) {
    const auto tool = tools::find_tool(turn.deferred_tools, state.call.name);
    const std::string unknown = tool ? unknown_arguments(state.call, tool->definition()) : "";
    if (tool && (state.failed || !unknown.empty())) {
      by_name.emplace(state.call.name, definition_for(tool->definition(), unknown));
    }
  }
  for (const auto& tool : turn.deferred_tools) {
    if (tool->is_needed_by(turn.task_id())) {
      by_name.emplace(tool->definition().name, definition_for(tool->definition()));
    }
  }
  std::vector<NeededDefinition> needed;
  needed.reserve(by_name.size());
  for (auto& [name, definition] : by_name) {
    needed.push_back(std::move(definition));
  }
  return needed;
}

}  // namespace engine::agent
