#include "builtins/builtin_tools.hpp"
#include "tools/answer_output.hpp"

namespace engine::builtins {
namespace {

constexpr const char* ask_user_description =
    "Ask the user a question and wait for the answer. Use it when you need a fact or a decision that only "
    "they have, and not for permission to run a tool.";

constexpr std::string_view ask_user_schema = R"({
  "type": "object",
  "properties": {
    "question": {"type": "string", "minLength": 1, "description": "One question that is clear by itself."},
    "options": {"type": "array", "items": {"type": "string"},
                "description": "Suggested answers. The user may answer otherwise."}
  },
  "required": ["question"]
})";

ToolOutput output_for(const Answer& answer) {
  switch (answer.source) {
    case Answer::Source::expired:
      return tool_failure(Reason::no_answer, "the user did not answer in time");
    case Answer::Source::unattended:
      return tool_failure(Reason::no_answer,
                          "nobody attends this run; decide yourself, and say what you assumed");
    case Answer::Source::withdrawn:
      return tool_failure(Reason::cancelled, "the question was withdrawn");
    case Answer::Source::person:
      break;
  }
  return tools::output_of(answer);
}

class AskUserTool : public tools::ReplayableTool {
 public:
  AskUserTool()
      : ReplayableTool({"ask_user", ask_user_description, parse_stored_json(ask_user_schema).as_object()}) {}

  Async<ToolOutput> run(json::object input, tools::CallContext context) override {
    Question question{.kind = QuestionKind::question,
                      .text = std::string(string_at(input, "question")),
                      .survives_restart = true};
    for (const json::value& option : array_at(input, "options")) {
      question.options.emplace_back(option.as_string());
    }
    co_return output_for(co_await context.approver.ask(std::move(question), context.stop, nullptr));
  }
};

}  // namespace

std::shared_ptr<tools::Tool> make_ask_user_tool() {
  return std::make_shared<AskUserTool>();
}

}  // namespace engine::builtins
