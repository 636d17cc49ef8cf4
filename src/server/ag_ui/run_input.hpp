#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "journal/turn_options.hpp"
#include "types/event.hpp"
#include "types/memory_access.hpp"
#include "types/workspace.hpp"

namespace engine::server::ag_ui {

struct Content {
  std::string text;
  std::vector<MediaBlock> media;

  void add_text(std::string_view more);
  /// In AG-UI an attachment must not fail a run, so the model is told what was left out.
  void note_left_out(std::string_view cause);
};

struct UserMessage {
  std::string id;
  Content content;
};

struct ResumeEntry {
  bool is_cancelled = false;
  json::value payload;
};

/// What the Engine uses of a RunAgentInput.
struct RunInput {
  std::string thread_id;
  std::string run_id;
  json::array messages;
  /// The user's messages that follow the agent's last reply.
  std::vector<UserMessage> unanswered;
  /// The tool messages that follow it, by the id of their call.
  std::map<std::string, Content> tool_results;
  /// By the id of the interrupt.
  std::map<std::string, ResumeEntry> resume;
  /// `context`, and the system's and the developer's messages.
  std::string context;
  /// The text of the conversation up to the agent's last reply.
  std::string transcript;
  std::optional<json::value> agent;
  journal::TurnOptions options;
  std::optional<std::string> timezone;
  WorkspaceChoice workspace;
  MemoryChoice memory;
};

Result<RunInput> read_run_input(json::value body);

/// What a resume entry's payload must be, as a JSON Schema.
json::object response_schema(const event::RequestRaised& request);
Result<Answer> read_answer(const ResumeEntry& entry, QuestionKind kind);

}  // namespace engine::server::ag_ui
