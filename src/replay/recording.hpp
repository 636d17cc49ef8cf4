#pragma once

// replay/ exists so that a team can test its catalog, rules and hooks against a task that really happened. It
// writes such a task to a file, and runs that file again with no model and no outside world.
//
// This header is the file's format, which docs/guides/testing-agents.md describes. The scripted provider
// reads it too.

#include <string>
#include <vector>

#include "base/json.hpp"
#include "hooks/http_stand_in.hpp"
#include "types/question.hpp"

namespace engine::replay {

struct RecordedApproval {
  /// `yes` or `no`.
  std::string answer;
  std::string feedback;
  std::optional<Remember> remember;
  std::optional<json::object> input;
  /// It was about something that came up after the call had begun, such as a host.
  bool while_running = false;
};

struct RecordedHost {
  std::string url;
  bool granted = false;
};

struct RecordedFetch {
  std::string url;
  std::string redirector;
  bool vouched = false;
};

struct RecordedResult {
  std::string text;
  std::string error;
  /// What hooks and people added to the text.
  std::vector<std::string> notes;
  /// A hook put the text in place of the tool's own.
  bool replaced = false;
};

/// How much of a tool's output must be the same: all of it, whether and why it failed, or only that it ran.
BOOST_DEFINE_ENUM_CLASS(Compare, output, status, nothing)

struct RecordedCall {
  std::string id;
  std::string name;
  json::object input;
  /// The model's arguments were not a JSON object.
  bool malformed = false;
  std::vector<RecordedApproval> approvals;
  std::vector<RecordedHost> hosts;
  std::vector<RecordedFetch> fetches;
  /// The call is answered from the recording, although its tool works only on the workspace.
  bool outside = false;
  Compare compare = Compare::output;
  /// What hooks add to its result is not compared.
  bool notes_vary = false;
  RecordedResult result;
};

struct RecordedSubAgent;

struct RecordedReply {
  /// The user's messages that came while the turn ran, just before this reply.
  std::vector<std::string> steers;
  /// What hooks, checks and the Engine told the model since its last reply.
  std::vector<std::string> told;
  bool told_varies = false;
  std::string text;
  std::vector<RecordedCall> tool_calls;
  std::string stop_reason;
  std::vector<RecordedSubAgent> sub_agents;
};

struct RecordedSubAgent {
  std::string call_id;
  std::vector<RecordedReply> replies;
};

struct RecordedRule {
  std::string effect;
  std::string rule;
};

struct RecordedTurn {
  std::string started_at;
  /// The rules that were stored since the turn before began.
  std::vector<RecordedRule> rules;
  /// As `POST /execute` takes it.
  json::object request;
  std::vector<RecordedReply> replies;
  std::vector<hooks::HttpExchange> http_hooks;
  /// `cancelled`, `errored`, or the stop reason with which it completed.
  std::string ending = "end_turn";
};

BOOST_DEFINE_ENUM_CLASS(FileType, file, folder, absent)

struct RecordedFile {
  std::string path;
  FileType type = FileType::file;
  bool executable = false;
  /// A file has one of these, or is empty.
  std::string text;
  std::string base64;
};

struct RecordedConnectorTool {
  std::string server;
  std::string name;
  json::object input_schema;
  /// The server said so, and it was believed.
  bool declared_read_only = false;
  bool read_only = false;
  /// The catalog had the server.
  bool in_catalog = false;
};

/// The replies were written for an agent of the catalog as it was.
struct RecordedAgent {
  std::string name;
  std::string model;
  std::string prompt_digest;
};

struct Recording {
  std::int64_t version = 0;
  std::string task_id;
  std::string task_created_at;
  std::string recorded_at;
  std::vector<std::string> roots;
  std::vector<RecordedTurn> turns;
  std::vector<RecordedAgent> agents;
  /// The definitions that the task used, and that were in the brain and not in the catalog.
  json::array tools;
  json::array skills;
  std::vector<RecordedConnectorTool> connector_tools;
  /// The workspace before the task, and what the task left of the files that it changed.
  std::vector<RecordedFile> files;
  std::vector<RecordedFile> files_after;
};

inline constexpr std::int64_t recording_version = 1;

std::string prompt_digest(std::string_view system_prompt);

/// An error names the place and the cause.
Result<Recording> parse_recording(std::string_view text);
/// Leaves out the members that have their defaults.
json::value to_json(const Recording& recording);
/// With one member on each line, so that a change makes a small diff.
std::string to_text(const Recording& recording);

/// The journal's past steps have the same members as these.
BOOST_DESCRIBE_STRUCT(RecordedApproval, (), (answer, feedback, remember, input, while_running))
BOOST_DESCRIBE_STRUCT(RecordedHost, (), (url, granted))
BOOST_DESCRIBE_STRUCT(RecordedFetch, (), (url, redirector, vouched))
BOOST_DESCRIBE_STRUCT(RecordedResult, (), (text, error, notes, replaced))

}  // namespace engine::replay
