#include "hooks/hooks.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "agent/context/shown_history.hpp"
#include "agent/ending.hpp"
#include "agent/entries.hpp"
#include "agent/tool_call.hpp"
#include "base/bytes.hpp"
#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "hooks/call_spelling.hpp"
#include "hooks/http_stand_in.hpp"
#include "journal/erasure_draft.hpp"
#include "journal/past_steps.hpp"
#include "journal/stored_json.hpp"
#include "permissions/matching.hpp"
#include "permissions/tool_names.hpp"

namespace engine::hooks {
namespace {

constexpr int max_stop_blocks = 8;
constexpr std::size_t max_text_bytes = 10'000;
constexpr const char* context_source = "hook";

std::string for_model(std::string_view text, const security::Secrets& secrets) {
  return agent::with_middle_cut(agent::masked_for_model(text, secrets), max_text_bytes, "[...]");
}

HookAnswer without_secrets(HookAnswer answer, const security::Secrets& secrets) {
  Verdict& verdict = answer.verdict;
  verdict.reason = for_model(verdict.reason, secrets);
  verdict.context = for_model(verdict.context, secrets);
  if (verdict.output) {
    verdict.output = agent::masked_for_model(*verdict.output, secrets);
  }
  if (verdict.input && secrets.found_in(json::value(*verdict.input))) {
    verdict = {HookDecision::deny, "the input that it gave holds one of the Engine's own credentials"};
  }
  return answer;
}

/// The user's messages that no reply has followed yet, oldest first. One may be left from a turn that was
/// cancelled before its hooks had answered.
std::vector<std::shared_ptr<const Message>> unanswered_messages(agent::Turn& turn) {
  std::vector<std::shared_ptr<const Message>> messages;
  for (const journal::HistoryEntry& entry : std::views::reverse(turn.log->history().entries)) {
    const Message& message = *entry.message;
    if (message.role == Role::assistant) {
      break;
    }
    if (message.role == Role::user && (!text_of(message).empty() || !media_in(message).empty())) {
      messages.insert(messages.begin(), entry.message);
    }
  }
  return messages;
}

/// The message would otherwise reach the model with the next one, and memory too.
void withdraw(agent::Turn& turn, const Message& message) {
  brain::Database& database = turn.journal.brain.database();
  const std::int64_t task = turn.log->task().key;
  const std::int64_t key = turn.journal.messages.find(task, message.id).value().key;
  journal::MessageBody body = journal::read_body(database, key);
  body.blocks.clear();
  body.blocks.push_back(
      journal::to_stored(Block(ContextBlock{context_source, "[A hook blocked the user's message.]"})));
  journal::write_body(database, key, body);
  journal::void_signed_reasoning(database, task);
  for (const MediaBlock* media : media_in(message)) {
    const journal::UnusedMedia unused{.task = task, .digest = media->digest};
    while (!journal::make_edit(database, unused)) {
    }
  }
}

/// The verdict, the event that shows it, and any context that it adds to the newest message.
journal::Entry entry_for(const std::string& key, const HookAnswer& answer, HookEvent event,
                         const tools::HookPoint* point) {
  const Verdict& verdict = answer.verdict;
  event::HookRan ran{event, verdict.decision, verdict.reason};
  if (point != nullptr) {
    ran.tool_call_id = point->context.call_id;
  }
  if (point != nullptr && verdict.input) {
    ran.input = input_from(*verdict.input, point->call);
  }
  if (!answer.system_message.empty()) {
    ran.system_message = std::string(head_of(answer.system_message, max_text_bytes));
  }
  journal::Entry entry{.records = {journal::record::Judged{key, verdict}}, .events = {std::move(ran)}};
  if (!verdict.context.empty() &&
      (event == HookEvent::SessionStart || event == HookEvent::UserPromptSubmit)) {
    entry.context.push_back({context_source, "From a hook of the application:\n\n" + verdict.context});
  }
  return entry;
}

HttpExchange question_to(const HookRun& run) {
  return {.event = std::string(name_of(run.hook.event)),
          .host = run.hook.name,
          .handler = run.hook.id,
          .call_id = journal::text_at(run.input, "tool_use_id"),
          .parent_call_id = journal::text_at(run.input, "agent_id")};
}

/// A replay cannot ask a server again. It does not compact either, so those hooks do not come up in it.
void keep_exchange(agent::Turn& turn, const HookRun& run, const Result<HookReply>& reply) {
  if (!std::holds_alternative<HttpHandler>(run.hook.handler) || run.hook.event == HookEvent::PreCompact ||
      string_at(run.input, "source") == "compact") {
    return;
  }
  HttpExchange exchange = question_to(run);
  if (!reply) {
    exchange.error = reply.error().message;
  } else if (!run.hook.only_observes) {
    exchange.response = reply->output;
  }
  json::value body = as_json(exchange);
  turn.secrets().mask(body);
  const journal::TurnLog& root = *turn.root().log;
  journal::PastSteps(turn.journal.brain.database())
      .add(root.task().key, {root.turn().id, "", journal::StepKind::http_hook, std::move(body.as_object())});
}

Async<> run_into(HookRunner& runner, HookRun run, Result<HookReply>& reply, sandbox::WriteObserver* writes) {
  reply = co_await runner.run(std::move(run), writes);
}

}  // namespace

/// One event, with what its hooks are told.
struct Hooks::Occasion {
  HookEvent event = HookEvent::PreToolUse;
  /// Null for a call through /rpc.
  agent::Turn* turn = nullptr;
  /// Tells it from the others of its kind between two replies.
  std::string key;
  /// The members of the input that only this event has.
  json::object members;
  /// What a matcher is matched against, unless it is about a call.
  std::string subject;
  const tools::HookPoint* point = nullptr;

  [[nodiscard]] const permissions::Requester& requester() const {
    return point != nullptr ? point->requester : turn->requester;
  }
  [[nodiscard]] std::stop_token stop() const {
    return point != nullptr ? point->context.stop : turn->stop.token();
  }
};

Hooks::Hooks(HookSettings settings, builtins::CommandRunner& commands, sandbox::Gateway& gateway,
             const permissions::Policy& policy, const security::Secrets& secrets)
    : settings_(std::move(settings)),
      runner_(commands, gateway, settings_.variables),
      policy_(policy),
      secrets_(secrets) {}

void Hooks::follow(const catalog::Catalog& catalog) {
  HookFile file = read_hook_file(catalog.hooks, catalog.folder).value();
  std::erase_if(file.hooks, [this](const Hook& hook) {
    const bool is_after_tool =
        hook.event == HookEvent::PostToolUse || hook.event == HookEvent::PostToolUseFailure;
    return (hook.event == HookEvent::PreToolUse && !settings_.runs_before_tools) ||
           (is_after_tool && !settings_.runs_after_tools) ||
           (hook.event == HookEvent::Stop && !settings_.runs_at_stop);
  });
  file_ = std::make_shared<HookFile>(std::move(file));
}

Async<> Hooks::prepare(agent::Turn& turn) {
  const auto is_reply = [](const journal::HistoryEntry& entry) {
    return entry.message->role == Role::assistant;
  };
  if (turn.parent == nullptr && has_hooks_for(HookEvent::SessionStart) &&
      turn.log->history().view.first_kept == 0 &&
      std::ranges::none_of(turn.log->history().entries, is_reply)) {
    co_await start_session(turn, "startup");
  }
  // A planner may be sent the message before the turn's own model is.
  co_await judge_messages(turn);
}

Async<> Hooks::before_compaction(agent::Turn& turn) {
  co_await run_all({.event = HookEvent::PreCompact,
                    .turn = &turn,
                    .members = {{"trigger", "auto"}, {"custom_instructions", nullptr}},
                    .subject = "auto"});
}

Async<> Hooks::add_context(agent::Turn& turn) {
  if (turn.parent == nullptr && turn.state().was_summarised) {
    co_await start_session(turn, "compact");
  }
}

Async<> Hooks::start_session(agent::Turn& turn, std::string source) {
  co_await run_all(
      {HookEvent::SessionStart, &turn, source, {{"source", source}, {"model", turn.model().name}}, source});
}

Async<> Hooks::judge_messages(agent::Turn& turn) {
  if (turn.parent != nullptr || turn.state().halted || !has_hooks_for(HookEvent::UserPromptSubmit)) {
    co_return;
  }
  const auto messages = unanswered_messages(turn);
  for (const auto& message : messages) {
    json::object members;
    members["prompt"] = text_of(*message);
    const Verdict verdict =
        co_await run_all({HookEvent::UserPromptSubmit, &turn, message->id, std::move(members)});
    if (!verdict.objects()) {
      continue;
    }
    const bool is_request = message == messages.back() && turn.state().last_reply_id.empty();
    const bool is_retried = is_request && message->created_at < turn.log->turn().started_at;
    journal::Entry entry;
    if (is_request) {
      entry.records.emplace_back(
          journal::record::Halted{"A hook blocked the message: " + verdict.reason, true});
    }
    // A message that is retried has been answered on another branch, which must stay whole.
    if (!is_retried) {
      entry.in_same_commit = [&] { withdraw(turn, *message); };
    }
    turn.log->commit(std::move(entry));
    turn.log->reread_history();
  }
}

Async<bool> Hooks::accepts_answer(agent::Turn& turn, agent::Outcome& outcome) {
  if (!has_hooks_for(HookEvent::Stop)) {
    co_return true;
  }
  const journal::TurnState& state = turn.state();
  const Verdict verdict = co_await run_all(
      {.event = HookEvent::Stop,
       .turn = &turn,
       .members = {{"stop_hook_active", state.stop_blocks > 0},
                   {"last_assistant_message", state.final_reply ? state.final_reply->text : ""}}});
  if (turn.stop.token().stop_requested()) {
    co_return false;
  }
  auto& answer = std::get<event::TurnCompleted>(outcome);
  if (verdict.halts) {
    agent::mark_stopped_by_hook(answer, verdict.reason);
    co_return true;
  }
  if (!verdict.objects() && verdict.context.empty()) {
    co_return true;
  }
  if (state.stop_blocks >= max_stop_blocks) {
    answer.stop_reason = "stop_hook_limit";
    co_return true;
  }
  agent::nudge(*turn.log, journal::record::Nudged{journal::Nudge::stop_hook},
               fmt::format("The application does not let you stop yet. Its hook says:\n\n{}\n{}",
                           verdict.objects() ? verdict.reason : "", verdict.context));
  co_return false;
}

Async<Verdict> Hooks::judge(agent::Turn* turn, const tools::HookPoint& point) {
  Occasion occasion{.event = point.event, .turn = turn, .point = &point};
  if (std::ranges::none_of(file_->hooks, [&](const Hook& hook) { return applies(hook, occasion); })) {
    co_return Verdict();
  }
  const permissions::Call& call = point.call;
  const std::string& call_id = point.context.call_id;
  const ToolOutput* output = point.output;
  const std::size_t size = bounded_size(call.input) + (output != nullptr ? output->text.size() : 0);
  co_await off_loop(size, [&] {
    occasion.key = call_id + " " + to_hex(sha256(dump(call.input)).substr(0, 8));
    occasion.members = {{"tool_name", permissions::sdk_name_of(call.target)},
                        {"tool_input", tool_input_of(call)},
                        {"tool_use_id", call_id},
                        {"engine_tool", call.tool}};
    if (point.question != nullptr) {
      occasion.members["reason"] = point.question->reason;
    } else if (output != nullptr && output->error) {
      occasion.members["error"] = output->error_text() + "\n" + output->text;
    } else if (output != nullptr) {
      occasion.members["tool_response"] = tool_response_of(call, *output);
    }
  });
  const auto has_run = [&](const journal::CallState& state) { return state.call.id == call_id && state.ran; };
  if (output != nullptr && turn != nullptr && std::ranges::none_of(turn->state().calls, has_run)) {
    // The result outlasts a crash in the hooks, so that they see it again and the call is not in doubt.
    journal::Entry entry;
    co_await off_loop(size, [&] {
      entry.records.emplace_back(journal::record::Ran{{call_id, *output}, call.input, output->notes});
    });
    co_await turn->log->prepare(entry);
    turn->log->commit(std::move(entry));
  }
  Verdict verdict = co_await run_all(std::move(occasion));
  if (output != nullptr && point.context.stop.stop_requested()) {
    verdict.output = "[The call has run, but was stopped before the hooks had seen its result.]";
  }
  if (verdict.input) {
    verdict.input = input_from(std::move(*verdict.input), call);
  }
  co_return verdict;
}

bool Hooks::has_hooks_for(HookEvent event) const {
  return std::ranges::count(file_->hooks, event, &Hook::event) > 0;
}

bool Hooks::applies(const Hook& hook, const Occasion& occasion) const {
  if (hook.event != occasion.event) {
    return false;
  }
  if (occasion.point == nullptr) {
    return !hook.condition && hook.matches(occasion.subject);
  }
  return names(hook, occasion.point->call, occasion.requester());
}

bool Hooks::may_replace_output(agent::Turn& turn, const permissions::Call& call) {
  return std::ranges::any_of(file_->hooks, [&](const Hook& hook) {
    return (hook.event == HookEvent::PostToolUse || hook.event == HookEvent::PostToolUseFailure) &&
           !hook.only_observes && names(hook, call, turn.requester);
  });
}

bool Hooks::names(const Hook& hook, const permissions::Call& call,
                  const permissions::Requester& requester) const {
  const std::string sdk_name = permissions::sdk_name_of(call.target);
  // `Task` is the older name of `Agent`.
  const bool is_named = hook.matches(sdk_name) || hook.matches(call.target) || hook.matches(call.tool) ||
                        (sdk_name == "Agent" && hook.matches("Task")) ||
                        (sdk_name == "Grep" && hook.matches("grep")) ||
                        (sdk_name == "Edit" && call.input.contains("edits") && hook.matches("MultiEdit"));
  return is_named && (!hook.condition || restricts(*hook.condition, call, policy_.places_for(requester)) !=
                                             permissions::Match::no);
}

Async<Verdict> Hooks::run_all(Occasion occasion) {
  const std::shared_ptr<const HookFile> file = file_;
  std::set<std::string_view> done;
  Verdict merged;
  for (const Hook& hook : file->hooks) {
    if (!applies(hook, occasion) || !done.insert(hook.id).second) {
      continue;
    }
    const std::optional<Verdict> verdict = co_await run_one(*file, hook, occasion);
    if (!verdict) {
      break;
    }
    merged.merge(*verdict);
    // Each hook works on what the one before it has left, so that no edit undoes another.
    if (verdict->input && occasion.point != nullptr) {
      occasion.members["tool_input"] = for_next_hook(*verdict->input, occasion.point->call);
    }
    if (verdict->output && occasion.members.contains("tool_response")) {
      occasion.members["tool_response"] = tool_response_of(occasion.point->call, {.text = *verdict->output});
    }
  }
  if (merged.halts && occasion.event != HookEvent::UserPromptSubmit && occasion.turn != nullptr) {
    occasion.turn->root().log->commit({.records = {journal::record::Halted{merged.reason}}});
  }
  co_return merged;
}

Async<std::optional<Verdict>> Hooks::run_one(const HookFile& file, const Hook& hook,
                                             const Occasion& occasion) {
  agent::Turn* turn = occasion.turn;
  const std::string key = fmt::format("{} {} {}", name_of(hook.event), hook.id, occasion.key);
  if (turn != nullptr && turn->state().verdicts.contains(key)) {
    co_return turn->state().verdicts.at(key);
  }
  const json::object input = input_for(occasion);
  const HookRun run{file, hook, input, occasion.requester(), occasion.stop()};
  Result<HookReply> reply;
  if (turn != nullptr && std::holds_alternative<CommandHandler>(hook.handler)) {
    co_await agent::run_own_program(*turn, std::bind_front(run_into, std::ref(runner_), run, std::ref(reply)),
                                    run.stop);
  } else if (settings_.http_stand_in != nullptr) {
    reply = settings_.http_stand_in->answer_hook(question_to(run));
  } else {
    reply = co_await runner_.run(run, nullptr);
  }
  if (run.stop.stop_requested()) {
    co_return std::nullopt;
  }
  HookAnswer answer = co_await off_loop(reply ? reply->output.size() + reply->errors.size() : 0,
                                        [&] { return without_secrets(read_reply(hook, reply), secrets_); });
  if (turn != nullptr) {
    journal::Entry entry = entry_for(key, answer, occasion.event, occasion.point);
    entry.in_same_commit = [&] { keep_exchange(*turn, run, reply); };
    co_await turn->log->prepare(entry);
    turn->log->commit(std::move(entry));
  }
  co_return std::move(answer.verdict);
}

json::object Hooks::input_for(const Occasion& occasion) const {
  const permissions::Requester& requester = occasion.requester();
  json::object input{{"session_id", requester.task_id},
                     {"transcript_path", ""},
                     {"cwd", requester.workspace.cwd.string()},
                     {"permission_mode", name_of(permissions::mode_of(requester))},
                     {"hook_event_name", name_of(occasion.event)}};
  input.insert(occasion.members.begin(), occasion.members.end());
  if (agent::Turn* turn = occasion.turn; turn != nullptr && turn->parent != nullptr) {
    input["agent_id"] = turn->log->parent_call_id();
    input["agent_type"] = turn->agent.name;
  }
  return input;
}

}  // namespace engine::hooks
