#pragma once

#include <map>
#include <string>

#include "server/chat/input.hpp"
#include "types/event.hpp"

namespace engine::server::ag_ui {

struct ResumeEntry {
  bool is_cancelled = false;
  json::value payload;
};

/// What the Engine uses of a RunAgentInput.
struct RunInput {
  std::string run_id;
  chat::Input chat;
  /// As the client wrote them.
  json::array messages;
  /// The tool messages that follow the agent's last reply, by the id of their call.
  std::map<std::string, chat::Content> tool_results;
  /// By the id of the interrupt.
  std::map<std::string, ResumeEntry> resume;
};

/// Refuses the members that a token may not send. Clients send some of them always, so empty ones pass.
Result<> check_members(const Caller& caller, const json::value& body);
Result<RunInput> read_run_input(json::value body);

/// What a resume entry's payload must be, as a JSON Schema.
json::object response_schema(const event::RequestRaised& request);
Result<Answer> read_answer(const ResumeEntry& entry, QuestionKind kind);

}  // namespace engine::server::ag_ui
