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
};

constexpr std::string_view label = "[scripted provider: no model was called]";
/// Each reply carries its place in the script, which therefore survives compaction.
constexpr std::string_view next_step_key = "next_script_step";

Result<Step> read_step(const json::value& entry, const std::string& path) {
  if (entry.is_string()) {
    return Step{.text = std::string(entry.get_string())};
  }
  Fields fields(entry, path);
  Step step{fields.string("thinking").value_or(""), fields.string("text").value_or(""), {}};
  if (const json::array* calls = fields.array("tool_calls")) {
    for (const json::value& item : *calls) {
      Fields call(item, fmt::format("{}[{}]", fields.path_of("tool_calls"), step.calls.size()));
      const json::object* input = call.object("input");
      step.calls.push_back(
          {.name = call.required_string("name"), .input = input != nullptr ? *input : json::object()});
      fields.adopt(call);
    }
  }
  if (step.text.empty() && step.calls.empty()) {
    fields.reject("text", "or tool_calls is required");
  }
  return fields.result(std::move(step));
}

std::size_t next_step(const ModelRequest& request) {
  const auto step_after = [](const auto& block) -> std::optional<std::int64_t> {
    if constexpr (requires { block.opaque; }) {
      return integer_at(block.opaque, next_step_key);
    }
    return std::nullopt;
  };
  for (const auto& message : std::views::reverse(request.messages)) {
    for (const Block& block : message->content) {
      if (const auto step = std::visit(step_after, block)) {
        return static_cast<std::size_t>(*step);
      }
    }
  }
  return 0;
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
  const auto entries = TRY(parse_json(json_text));
  if (!entries.is_array()) {
    return fail(ErrorCode::validation_failed, "the script must be a JSON list");
  }
  ScriptedModel model;
  const auto script = std::make_shared<Script>();
  model.script_ = script;
  std::vector<Step>& steps = script->steps;
  for (const json::value& entry : entries.get_array()) {
    steps.push_back(TRY(read_step(entry, fmt::format("[{}]", steps.size()))));
  }
  return model;
}

Reply ScriptedModel::answer(const ModelRequest& request, ReplyObserver* observer) const {
  const std::size_t position = next_step(request);
  Step step{.text = fmt::format("{} The script has no more entries.", label)};
  if (request.purpose == "learning") {
    step.text = "{}";
  } else if (request.purpose != "turn") {
    step.text = label;
  } else if (!script_) {
    step = improvise(request);
  } else if (position < script_->steps.size()) {
    step = script_->steps[position];
  }

  ReplyBuilder builder;
  append_by_words(builder, BlockType::thinking, step.thinking);
  append_by_words(builder, BlockType::text, to_valid_utf8(step.text));
  for (const ToolCall& call : step.calls) {
    const std::size_t index = builder.open(BlockType::tool_use);
    builder.drafts().back().tool = call.name;
    builder.append_arguments(index, dump(call.input));
  }
  if (script_) {
    builder.drafts().back().opaque[next_step_key] = position + 1;
  }
  Reply reply = builder.finish(StopReason::end_turn);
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
