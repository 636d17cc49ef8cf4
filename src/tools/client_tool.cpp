#include "tools/client_tool.hpp"

#include <fmt/format.h>

#include "tools/answer_output.hpp"

namespace engine::tools {
namespace {

class ClientTool : public Tool {
 public:
  using Tool::Tool;

  /// A call that is resumed finds its request again, and asks nothing twice. The application may do anything.
  [[nodiscard]] CallReview review(const json::object& /*input*/,
                                  const Workspace& /*workspace*/) const override {
    return {.replayable = true, .irreversible = true};
  }

  Async<ToolOutput> run(json::object /*input*/, CallContext context) override {
    const Answer answer = co_await context.approver.ask(
        {.kind = QuestionKind::client_tool,
         .text = fmt::format("Run {} and answer with its result.", definition().name),
         .survives_restart = true},
        context.stop, nullptr);
    if (answer.source == Answer::Source::withdrawn) {
      co_return tool_failure(Reason::cancelled, "the call was withdrawn; the application may have run it");
    }
    co_return answer.given()
        ? output_of(answer)
        : tool_failure(Reason::no_answer, "the application did not answer; it may have run the call");
  }
};

}  // namespace

std::shared_ptr<Tool> make_client_tool(ToolDefinition definition, bool requires_permission) {
  return std::make_shared<ClientTool>(
      std::move(definition), ToolTraits{.takes_payload = true, .requires_permission = requires_permission});
}

}  // namespace engine::tools
