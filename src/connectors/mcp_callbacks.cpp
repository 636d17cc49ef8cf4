#include "connectors/mcp_callbacks.hpp"

#include <fmt/format.h>

#include "connectors/mcp/elicitation.hpp"
#include "security/unicode.hpp"

namespace engine::connectors {

void McpCallbacks::on_progress(const json::object& progress) {
  constexpr int unthrottled = 100;
  const auto now = std::chrono::steady_clock::now();
  if (++progress_events_ > unthrottled && now - last_progress_ < std::chrono::milliseconds(500)) {
    return;
  }
  last_progress_ = now;
  context_.events.emit(event::ToolProgress{.tool_call_id = context_.call_id,
                                           .progress = number_at(progress, "progress").value_or(0),
                                           .total = number_at(progress, "total"),
                                           .message = mcp::excerpt_of(string_at(progress, "message"))});
}

Async<json::object> McpCallbacks::elicit(json::object params, std::stop_token stop) {
  constexpr int attempts = 3;
  constexpr std::size_t max_question = 65536;
  const Question asked = mcp::question_for(server_name_, params);
  std::string complaint;
  for (int attempt = 0; attempt < attempts && asked.text.size() <= max_question; ++attempt) {
    Question question = asked;
    question.text = security::escape_invisible(complaint + question.text);
    const Answer answer = co_await context_.approver.ask(std::move(question), stop, nullptr);
    auto result = mcp::elicitation_result(params, answer);
    if (result) {
      co_return std::move(*result);
    }
    complaint = fmt::format("That answer does not fit: {}\n\n", result.error().message);
  }
  co_return json::object{{"action", "cancel"}};
}

}  // namespace engine::connectors
