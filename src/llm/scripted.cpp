#include "llm/scripted.hpp"

#include <ranges>

#include <fmt/format.h>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "llm/wire/names.hpp"
#include "llm/wire/reply_builder.hpp"

namespace engine::llm {
namespace {

struct Step {
  std::string thinking;
  std::string text;
  std::vector<ToolCall> calls;
  StopReason stop_reason = StopReason::end_turn;
  /// Where the replies of each sub-agent start, by the id of its call.
  std::map<std::string, std::size_t> sub_agents;
  /// It stands after the last reply of an agent.
  bool is_end = false;
};

/// An entry of a script, and where it is in the file.
struct Entry {
  const json::value* value;
  std::string path;
};

/// A recording nests each call's input some levels deep.
constexpr std::size_t max_script_depth = max_json_depth + 32;
constexpr std::string_view label = "[scripted provider: no model was called]";
/// Each reply carries its place in the script, which therefore survives compaction.
constexpr std::string_view next_step_key = "next_script_step";

void add_entries(std::vector<Entry>& entries, const json::array& list, std::string_view path) {
  for (std::size_t index = 0; index < list.size(); ++index) {
    entries.push_back({&list[index], fmt::format("{}[{}]", path, index)});
  }
}

Result<std::size_t> add_steps(std::vector<Step>& steps, const std::vector<Entry>& entries);

/// The steps of its sub-agents are added to `steps`.
Result<Step> read_step(const Entry& entry, std::vector<Step>& steps) {
  if (entry.value->is_string()) {
    return Step{.text = std::string(entry.value->get_string())};
  }
  Fields fields(*entry.value, entry.path);
  Step step{fields.string("thinking").value_or(""), fields.string("text").value_or("")};
  if (const json::array* calls = fields.array("tool_calls")) {
    for (const json::value& item : *calls) {
      Fields call(item, fmt::format("{}[{}]", fields.path_of("tool_calls"), step.calls.size()));
      const json::object* input = call.object("input");
      step.calls.push_back({.id = call.string("id").value_or(""),
                            .name = call.required_string("name"),
                            .input = input != nullptr ? *input : json::object(),
                            .defect = call.flag("malformed").value_or(false) ? "malformed" : ""});
      fields.adopt(call);
    }
  }
  const auto stop_reason = fields.one_of("stop_reason", {"end_turn", "max_tokens", "refusal", "pause"});
  if (stop_reason == "max_tokens") {
    step.stop_reason = StopReason::max_tokens;
  } else if (stop_reason == "refusal") {
    step.stop_reason = StopReason::refusal;
  } else if (stop_reason == "pause") {
    step.stop_reason = StopReason::pause;
  } else if (!stop_reason && step.text.empty() && step.calls.empty()) {
    fields.reject("text", "or tool_calls is required");
  }
  if (const json::array* sub_agents = fields.array("sub_agents")) {
    for (const json::value& item : *sub_agents) {
      Fields sub_agent(item, fmt::format("{}[{}]", fields.path_of("sub_agents"), step.sub_agents.size()));
      std::vector<Entry> entries;
      if (const json::array* replies = sub_agent.array("replies")) {
        add_entries(entries, *replies, sub_agent.path_of("replies"));
      }
      const std::size_t first = TRY(add_steps(steps, entries));
      step.sub_agents[sub_agent.required_string("call_id")] = first;
      fields.adopt(sub_agent);
    }
  }
  return fields.result(std::move(step));
}

/// Adds one agent's steps in a row, and returns where they start.
Result<std::size_t> add_steps(std::vector<Step>& steps, const std::vector<Entry>& entries) {
  const std::size_t first = steps.size();
  steps.resize(first + entries.size() + 1, {.is_end = true});
  for (std::size_t index = 0; index < entries.size(); ++index) {
    Step step = TRY(read_step(entries[index], steps));
    steps[first + index] = std::move(step);
  }
  return first;
}

/// A script is a list of replies, or a recording, which has such a list in each turn.
Result<std::vector<Entry>> entries_of(const json::value& script) {
  std::vector<Entry> entries;
  if (const json::array* list = script.if_array()) {
    add_entries(entries, *list, "");
    return entries;
  }
  const json::array& turns = array_at(object_or_empty(script), "turns");
  if (turns.empty()) {
    return fail(ErrorCode::validation_failed,
                "the script must be a JSON list, or a file from `engine record`");
  }
  for (std::size_t index = 0; index < turns.size(); ++index) {
    add_entries(entries, array_at(object_or_empty(turns[index]), "replies"),
                fmt::format("turns[{}].replies", index));
  }
  return entries;
}

std::optional<std::size_t> step_after(const Message& message) {
  const auto noted_in = [](const auto& block) -> std::optional<std::int64_t> {
    if constexpr (requires { block.opaque; }) {
      return integer_at(block.opaque, next_step_key);
    }
    return std::nullopt;
  };
  for (const Block& block : message.content) {
    if (const auto step = std::visit(noted_in, block)) {
      return static_cast<std::size_t>(*step);
    }
  }
  return std::nullopt;
}

/// A sub-agent that has no replies of its own starts at the top, like a task.
std::size_t next_step(const ModelRequest& request, const std::vector<Step>& steps) {
  for (const auto& message : std::views::reverse(request.messages)) {
    if (const auto step = step_after(*message)) {
      return *step;
    }
  }
  const std::size_t after_parent = request.parent_reply ? step_after(*request.parent_reply).value_or(0) : 0;
  if (after_parent == 0 || after_parent > steps.size()) {
    return 0;
  }
  const auto& sub_agents = steps[after_parent - 1].sub_agents;
  const auto own = sub_agents.find(request.parent_call_id);
  return own != sub_agents.end() ? own->second : 0;
}

Step improvise(const ModelRequest& request) {
  const Message nothing;
  const Message& last = request.messages.empty() ? nothing : *request.messages.back();
  if (const auto results = blocks_of<ToolResult>(last); !results.empty()) {
    const ToolOutput& output = results.front()->output;
    const std::string outcome = output.error ? fmt::format("failed ({})", output.error_text()) : "gave";
    return {.text = fmt::format("{} The command {}:\n\n{}", label, outcome, output.text)};
  }
  const std::string message(trim(text_of(last)));
  if (message.starts_with('!')) {
    return {.calls = {{.name = "bash", .input = {{"command", trim(std::string_view(message).substr(1))}}}}};
  }
  return {.text = fmt::format("{} Start a message with ! to run the rest as a shell command, or set "
                              "LLM_PROVIDER and a key to talk to a model.",
                              label)};
}

void append_by_words(ReplyBuilder& builder, BlockType type, std::string_view text) {
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' ', 1));
    builder.append(type, word);
    text.remove_prefix(word.size());
  }
}

}  // namespace

struct ScriptedModel::Script {
  std::vector<Step> steps;
};

Result<ScriptedModel> ScriptedModel::from_script(std::string_view json_text) {
  const json::value given = TRY(parse_json(json_text, max_script_depth));
  const std::vector<Entry> entries = TRY(entries_of(given));
  const auto script = std::make_shared<Script>();
  std::ignore = TRY(add_steps(script->steps, entries));
  ScriptedModel model;
  model.script_ = script;
  return model;
}

Reply ScriptedModel::answer(const ModelRequest& request, ReplyObserver* observer) const {
  std::size_t position = script_ ? next_step(request, script_->steps) : 0;
  Step step{.text = fmt::format("{} The script has no more entries.", label)};
  if (request.purpose == "learning") {
    step.text = "{}";
  } else if (request.purpose != "turn") {
    step.text = label;
  } else if (!script_) {
    step = improvise(request);
  } else if (position < script_->steps.size() && !script_->steps[position].is_end) {
    step = script_->steps[position++];
  }

  ReplyBuilder builder;
  append_by_words(builder, BlockType::thinking, step.thinking);
  append_by_words(builder, BlockType::text, to_valid_utf8(step.text));
  for (const ToolCall& call : step.calls) {
    const std::size_t index = builder.open(BlockType::tool_use);
    builder.drafts().back().tool = call.name;
    builder.drafts().back().call_id = call.id;
    builder.append_arguments(index, call.defect.empty() ? dump(call.input) : "{");
  }
  if (builder.drafts().empty()) {
    builder.open(BlockType::text);
  }
  if (script_) {
    builder.drafts().back().opaque[next_step_key] = position;
  }
  Reply reply = builder.finish(step.stop_reason);
  if (observer != nullptr) {
    std::vector<ReplyPiece> pieces = builder.take_pieces();
    StreamedCalls calls(request, /*is_claude=*/false);
    calls.name(pieces);
    calls.apply_ids(reply);
    observer->on_pieces(std::move(pieces));
  }
  return reply;
}

}  // namespace engine::llm
