#include "replay/replayer.hpp"

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/regex.hpp"
#include "replay/recorded_files.hpp"
#include "replay/stand_ins.hpp"
#include "sandbox/jobs.hpp"
#include "service/service.hpp"
#include "skills/custom_tools.hpp"
#include "skills/stored_skills.hpp"

namespace engine::replay {
namespace {

using Difference = std::optional<std::string>;

Result<agent::TurnRequest> read_request(const json::value& given, const std::string& path) {
  Fields fields(given, path);
  agent::TurnRequest request{.message = fields.required_string("message"),
                             .options = journal::read_turn_options(fields)};
  request.agent = fields.find("agent") != nullptr ? std::optional(*fields.find("agent")) : std::nullopt;
  request.memory = read_memory_choice(fields);
  request.workspace.cwd = fields.string("cwd").value_or("");
  for (const std::string& root : fields.strings("roots").value_or(std::vector<std::string>())) {
    request.workspace.roots.emplace_back(root);
  }
  if (const json::array* tools = fields.array("client_tools")) {
    request.options.client_tools = *tools;
    if (!std::ranges::all_of(*tools, &json::value::is_object)) {
      fields.reject("client_tools", "must list objects");
    }
  }
  return fields.result(std::move(request));
}

/// An agent that is gone shows where it is used.
Difference compare_agents(const Recording& recording, const catalog::Catalog& catalog) {
  for (const RecordedAgent& recorded : recording.agents) {
    const auto found = catalog.agents.find(recorded.name);
    if (found == catalog.agents.end()) {
      continue;
    }
    const catalog::AgentDefinition& agent = found->second;
    if (agent.model != recorded.model || prompt_digest(agent.system_prompt) != recorded.prompt_digest) {
      return fmt::format("the agent {}: it has another {} than the replies were written for", recorded.name,
                         agent.model != recorded.model ? "model" : "system prompt");
    }
  }
  return std::nullopt;
}

}  // namespace

std::string Replayer::script() const {
  json::value script = json::object{{"turns", to_json(recording_).at("turns")}};
  return dump(scratch_.with_all_moved_in(std::move(script)));
}

Async<Result<Difference>> Replayer::run(Stage stage) {
  stand_ins_ = stand_ins_for(recording_, stage.catalog);
  CO_TRY(store_definitions(stage));
  reserve_job_ids(stage.jobs);
  Result<Difference> outcome = compare_agents(recording_, stage.catalog);
  for (std::size_t index = 0; index < recording_.turns.size() && outcome && !*outcome; ++index) {
    outcome = co_await run_turn(stage.service, index);
  }
  // This ends the jobs that are left.
  std::ignore = co_await stage.service.cancel(recording_.task_id);
  if (const auto& fault = referee_.sandbox_fault()) {
    co_return fail(ErrorCode::unavailable, *fault);
  }
  if (outcome && !*outcome) {
    outcome = compare_files();
  }
  co_return outcome;
}

Result<> Replayer::store_definitions(const Stage& stage) const {
  for (const json::value& definition : recording_.skills) {
    const catalog::Skill skill = TRY(stage.skills.admit(scratch_.with_all_moved_in(definition)));
    TRY(stage.skills.put(skill.name, skill));
  }
  // One that cannot be stored is missing, or the catalog has a tool of its name by now. Its calls will show
  // which.
  for (const json::value& definition : recording_.tools) {
    const catalog::CustomTool tool = TRY(catalog::parse_custom_tool(definition));
    if (const auto moved = stage.tools.admit(tool.definition.name, scratch_.with_all_moved_in(definition))) {
      std::ignore = stage.tools.put(*moved);
    }
  }
  return {};
}

void Replayer::reserve_job_ids(sandbox::Jobs& jobs) const {
  static const RE2 started("^Started (job-[0-9a-f]+)");
  for (const RecordedTurn& turn : recording_.turns) {
    for_each_call(turn.replies, [&](const RecordedCall& call) {
      if (std::string id; RE2::PartialMatch(call.result.text, started, &id)) {
        jobs.reserve_id(scratch_.moved_in(string_at(call.input, "command")), std::move(id));
      }
    });
  }
}

Async<Result<Difference>> Replayer::run_turn(service::Service& service, std::size_t index) {
  RecordedTurn& turn = recording_.turns[index];
  for (const RecordedRule& rule : turn.rules) {
    const auto effect = enum_named<permissions::Effect>(rule.effect);
    if (!effect) {
      co_return fail(ErrorCode::validation_failed, "a rule's `effect` must be allow, ask or deny");
    }
    CO_TRY(service.store_rule(*effect, scratch_.moved_in(rule.rule), std::nullopt));
  }
  agent::TurnRequest request =
      CO_TRY(read_request(scratch_.with_all_moved_in(turn.request), fmt::format("turns[{}].request", index)));
  request.task_id = recording_.task_id;
  referee_.expect(turn, index + 1);
  auto follower = co_await service.start(std::move(request));
  if (!follower) {
    co_return scratch_.moved_out(
        fmt::format("turn {}: its request is now refused\n  {}", index + 1, follower.error().message));
  }
  while (co_await follower->next({})) {
    const PendingRequest* pending = service.pending_request_of(recording_.task_id);
    auto answer = pending != nullptr && !referee_.difference() ? referee_.answer_for(*pending) : std::nullopt;
    if (!answer) {
      continue;
    }
    const auto answered = co_await service.respond(recording_.task_id, std::nullopt, std::move(*answer));
    if (!answered) {
      co_return fmt::format("turn {}: a recorded answer is now refused\n  {}", index + 1,
                            answered.error().message);
    }
  }
  co_return referee_.difference();
}

Difference Replayer::compare_files() {
  if (mode_ != Mode::strict) {
    const auto count = std::erase_if(
        recording_.files_after, [this](const RecordedFile& file) { return difference_in(file).has_value(); });
    if (count > 0) {
      notes_.push_back(fmt::format(
          "{} file(s) that the task changed come out differently in a replay, and are not compared.", count));
    }
  }
  for (const RecordedFile& file : recording_.files_after) {
    if (const auto difference = difference_in(file)) {
      return fmt::format("after the last turn, {}: {}", file.path, *difference);
    }
  }
  return std::nullopt;
}

Difference Replayer::difference_in(const RecordedFile& file) const {
  const fs::path path = scratch_.path_of(file.path);
  std::error_code absent;
  const bool exists = fs::exists(fs::symlink_status(path, absent));
  if (exists != (file.type != FileType::absent)) {
    return exists ? "it is there, and the task had removed it" : "it is missing";
  }
  if (file.type != FileType::file) {
    return std::nullopt;
  }
  const auto bytes = read_file_within(path, scratch_.roots());
  if (!bytes || (!file.base64.empty() && bytes != from_base64(file.base64))) {
    return "its content differs";
  }
  if (file.base64.empty() && !comparer_.is_same(file.text, *bytes)) {
    return "its content differs\n" + comparer_.contrast(file.text, *bytes);
  }
  return std::nullopt;
}

}  // namespace engine::replay
