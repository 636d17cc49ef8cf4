#include "agent/context/calls_as_prose.hpp"

#include <map>

#include <fmt/format.h>

#include "agent/context/plain_text.hpp"
#include "base/regex.hpp"
#include "tools/registry.hpp"

namespace engine::agent {
namespace {

std::string describe(const ToolCall& call) {
  std::string words = "Your tool " + call.name;
  for (const auto& [name, value] : call.input) {
    words += fmt::format(", with {} `{}`", std::string_view(name),
                         value.is_string() ? std::string(value.get_string()) : dump(value));
  }
  return words;
}

}  // namespace

bool imitates_call(std::string_view text, const tools::ToolList& tools) {
  // Chat templates put a marker such as <tool_call> or [TOOL_CALLS] before the JSON, or write a function tag.
  static const RE2 call(
      R"re(^\s*(?:<[^<>]+>|\[[A-Z_]+\]|```\w*|[\s\[])*(?:\{\s*"name":\s*"|<function=)([\w.-]+))re");
  std::string name;
  return RE2::PartialMatch(for_re2(text), call, &name) && tools::find_tool(tools, name) != nullptr;
}

std::vector<std::shared_ptr<const Message>> with_calls_as_prose(
    const std::vector<std::shared_ptr<const Message>>& messages) {
  std::vector<std::shared_ptr<const Message>> told;
  std::map<std::string, std::string> calls;
  for (const auto& message : messages) {
    const auto made = blocks_of<ToolCall>(*message);
    for (const ToolCall* call : made) {
      calls[call->id] = describe(*call);
    }
    if (made.empty() && message->role != Role::tool) {
      told.push_back(message);
    } else if (!made.empty() && !text_of(*message).empty()) {
      told.push_back(std::make_shared<Message>(
          Message{.role = Role::assistant, .content = {TextBlock{text_of(*message)}}}));
    } else if (message->role == Role::tool) {
      Message report{.role = Role::user};
      for (const ToolResult* result : blocks_of<ToolResult>(*message)) {
        report.content.emplace_back(ContextBlock{
            "result", fmt::format("{} gave:\n{}", calls[result->call_id], as_plain_text(result->output))});
        report.content.insert(report.content.end(), result->output.media.begin(), result->output.media.end());
      }
      for (const ContextBlock* context : blocks_of<ContextBlock>(*message)) {
        report.content.emplace_back(*context);
      }
      told.push_back(std::make_shared<Message>(std::move(report)));
    }
  }
  return told;
}

}  // namespace engine::agent
