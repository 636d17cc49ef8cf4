#include "replay/recorded_turns.hpp"

#include <fmt/format.h>

#include "agent/deferred_tools.hpp"
#include "base/text.hpp"
#include "journal/message_store.hpp"
#include "journal/past_steps.hpp"
#include "journal/stored_json.hpp"
#include "permissions/rule_store.hpp"

namespace engine::replay {
namespace {

using journal::PastStep;
using journal::StepKind;

/// The turn in which a message was written. For a fork's copy, it is a turn of the source.
struct Origin {
  std::int64_t task = 0;
  std::string turn_id;
  Time started_at;
  json::object options;
  bool is_open = false;
};

struct PlacedMessage {
  Message message;
  Origin origin;
};

bool is_request(const Message& message) {
  return message.role == Role::user && (!text_of(message).empty() || !media_in(message).empty());
}

/// Attachments matter only to a model, so they are left out.
std::string request_text(const Message& message) {
  std::string text = text_of(message);
  return trim(text).empty() ? "[An attachment]" : text;
}

/// Takes off the lines that a turn adds to a result's text.
void take_off_notes(RecordedResult& result) {
  for (const std::string& note : std::views::reverse(result.notes)) {
    const std::string line = fmt::format("[{}]", note);
    if (result.text.ends_with('\n' + line) || result.text == line) {
      result.text.resize(result.text.size() - std::min(result.text.size(), line.size() + 1));
    }
  }
}

json::object request_from(const json::object& options) {
  json::object request;
  for (const std::string_view name : {"preapproved", "outcome", "output_schema", "client_tools"}) {
    if (const json::value* value = options.if_contains(name);
        value && !value->is_null() && *value != json::array()) {
      request[name] = *value;
    }
  }
  if (string_at(options, "approvals") == "deny") {
    request["approvals"] = "deny";
  }
  for (const auto& [name, value] : object_at(options, "permissions")) {
    if (!value.is_null() && value != json::array()) {
      request["permissions"] = options.at("permissions");
    }
  }
  if (const auto steps = integer_at(object_at(options, "budget"), "max_steps")) {
    request["budget"] = json::object{{"max_steps", *steps}};
  }
  return request;
}

class TurnReader {
 public:
  TurnReader(brain::Database& database, const journal::Task& task, Notes& notes)
      : database_(database), task_(task), notes_(notes) {}

  std::vector<RecordedTurn> read() {
    const std::vector<PlacedMessage> path = read_path();
    std::vector<RecordedTurn> turns;
    for (auto first = path.begin(); first != path.end();) {
      const auto end =
          std::adjacent_find(first, path.end(), [](const PlacedMessage& one, const PlacedMessage& next) {
            return one.origin.turn_id != next.origin.turn_id && next.message.role == Role::user &&
                   (is_request(next.message) || is_blocked(next.message));
          });
      const std::span<const PlacedMessage> messages(first, end == path.end() ? end : end + 1);
      first += std::ssize(messages);
      if (messages.back().origin.is_open) {
        notes_.emplace_back("The last turn has not ended, and is left out.");
      } else if (!is_request(messages.front().message)) {
        notes_.emplace_back("A turn is left out, since its message was blocked or forgotten.");
      } else {
        turns.push_back(turn_of(messages));
      }
    }
    if (has_lost_steps_) {
      notes_.emplace_back(
          "Forgetting has erased what sub-agents and hooks said in this task, and which hosts it reached. "
          "A replay checks less.");
    }
    if (has_lost_source_) {
      notes_.emplace_back(
          "Some messages come from a client or from a task that has been deleted, so their approvals, "
          "options "
          "and sub-agents are not known.");
    }
    return turns;
  }

 private:
  static bool is_blocked(const Message& message) {
    return std::ranges::any_of(blocks_of<ContextBlock>(message),
                               [](const ContextBlock* block) { return block->source == "hook"; });
  }

  std::vector<PlacedMessage> read_path() {
    std::vector<PlacedMessage> path;
    journal::MessageStore(database_).walk_back(task_.leaf, [&](journal::StoredMessage& stored) {
      Origin origin = origin_of(stored.message.id);
      path.push_back({std::move(stored.message), std::move(origin)});
      return true;
    });
    std::ranges::reverse(path);
    for (std::size_t index = 0; index < path.size(); ++index) {
      // The source of a fork may have been deleted. Each request then starts a turn.
      if (std::string& id = path[index].origin.turn_id; id.empty()) {
        has_lost_source_ = true;
        id = index == 0 || is_request(path[index].message) ? path[index].message.id
                                                           : path[index - 1].origin.turn_id;
      }
    }
    return path;
  }

  Origin origin_of(const std::string& message_id) {
    brain::Rows row = database_.query(R"(
        SELECT turns.task, turns.id, started_at, options, last_event_id IS NULL
        FROM messages CROSS JOIN turns ON turns.key = turn WHERE messages.id = ? ORDER BY turns.task != ? LIMIT 1)",
                                      {message_id, task_.key});
    if (!row.next()) {
      return {.task = task_.key, .started_at = task_.created_at};
    }
    return {row.integer(0), row.text(1), row.time(2), parse_stored_json(row.view(3)).as_object(),
            row.integer(4) != 0};
  }

  /// By "TURN/SUBJECT", or for a sub-agent's messages by the id of its task, which starts in the same way.
  const std::multimap<std::string, PastStep>& steps_of(std::int64_t task) {
    const auto [steps, is_new] = steps_.try_emplace(task);
    for (PastStep& step : is_new ? journal::PastSteps(database_).of_task(task) : std::vector<PastStep>()) {
      std::string key = step.kind == StepKind::message ? step.subject : step.turn_id + "/" + step.subject;
      has_lost_steps_ |= step.body.empty();
      if (step.body.empty() && step.kind == StepKind::notes) {
        // The tool's own output can no longer be told from what hooks made of it.
        step.body["replaced"] = true;
      }
      if (!step.body.empty()) {
        steps->second.emplace(std::move(key), std::move(step));
      }
    }
    return steps->second;
  }

  template <class Body = json::object>
  std::vector<Body> steps_about(const Origin& origin, std::string_view subject, StepKind kind) {
    std::vector<Body> bodies;
    const auto [first, last] =
        steps_of(origin.task).equal_range(fmt::format("{}/{}", origin.turn_id, subject));
    for (const auto& [key, step] : std::ranges::subrange(first, last)) {
      if (step.kind == kind) {
        bodies.push_back(from_json<Body>(step.body));
      }
    }
    return bodies;
  }

  /// The agent, the folders and the `memory` that the task had in this turn. They are kept whenever they
  /// change.
  json::object settings_of(const Origin& origin) {
    brain::Rows row = database_.query(R"(
        SELECT coalesce(
          (SELECT body FROM past_steps CROSS JOIN turns ON turns.task = past_steps.task AND turns.id = turn_id
           WHERE past_steps.task = ?1 AND kind = 'settings' AND started_at >= ?2 ORDER BY past_steps.key LIMIT 1),
          (SELECT body FROM task_settings WHERE key = ?1)))",
                                      {origin.task, origin.started_at});
    row.next();
    json::object settings = parse_stored_json(row.view(0)).as_object();
    settings["memory"] = memory_request(object_at(settings, "memory"));
    return settings;
  }

  /// Only what a request has to say, so that the rest is left to today's agent. Null if that is nothing.
  json::value memory_request(const json::object& stored) {
    json::object memory;
    const bool recalls = integer_at(stored, "recall") != 0;
    if (std::exchange(recalls_, recalls) != recalls) {
      memory["recall"] = recalls;
    }
    if (integer_at(stored, "store") == 0) {
      memory["store"] = false;
    }
    if (const std::string_view scope = string_at(stored, "scope"); !scope.empty()) {
      memory["scope"] = scope;
    }
    return memory.empty() ? json::value() : json::value(std::move(memory));
  }

  std::vector<RecordedRule> rules_until(Time time) {
    std::vector<RecordedRule> rules;
    for (const permissions::StoredRule& rule : stored_rules_) {
      if (rule.task_id.value_or(task_.id) == task_.id && rule.created_at > rules_read_to_ &&
          rule.created_at <= time) {
        rules.push_back({std::string(name_of(rule.effect)), rule.rule});
      }
    }
    rules_read_to_ = time;
    return rules;
  }

  RecordedTurn turn_of(std::span<const PlacedMessage> messages) {
    // A retry answers the message of an earlier turn, with options of its own.
    const Origin& origin = messages.back().origin;
    RecordedTurn turn{.started_at = to_iso(origin.started_at),
                      .rules = rules_until(origin.started_at),
                      .request = {{"message", request_text(messages.front().message)}},
                      .replies = replies_in(messages),
                      .http_hooks = steps_about<hooks::HttpExchange>(origin, "", StepKind::http_hook)};
    for (const json::object& members : {settings_of(origin), request_from(origin.options)}) {
      for (const auto& [name, value] : members) {
        if (!value.is_null()) {
          turn.request[name] = value;
        }
      }
    }
    for (const json::object& end : steps_about(origin, "", StepKind::turn_end)) {
      turn.ending = string_at(end, "ending");
    }
    if (turn.ending == "cancelled" || turn.ending == "errored") {
      drop_unfinished(turn.replies, messages);
    }
    return turn;
  }

  /// What a turn's end cut short cannot happen again in the same way.
  static void drop_unfinished(std::vector<RecordedReply>& replies, std::span<const PlacedMessage> messages) {
    if (replies.empty()) {
      return;
    }
    RecordedReply& last = replies.back();
    const auto dropped = std::erase_if(last.tool_calls, [](const RecordedCall& call) {
      return parse_tool_error(call.result.error).reason == Reason::cancelled;
    });
    std::erase_if(last.sub_agents, [&](const RecordedSubAgent& sub_agent) {
      return dropped > 0 && std::ranges::count(last.tool_calls, sub_agent.call_id, &RecordedCall::id) == 0;
    });
    const Message& newest = messages.back().message;
    const bool was_streaming = newest.role == Role::assistant && newest.origin.empty();
    if (was_streaming || (dropped > 0 && last.tool_calls.empty())) {
      replies.pop_back();
    }
  }

  std::vector<RecordedReply> replies_in(std::span<const PlacedMessage> messages) {
    std::vector<RecordedReply> replies;
    RecordedReply next;
    for (const PlacedMessage& placed : messages) {
      const Message& message = placed.message;
      if (message.role == Role::assistant) {
        add_reply(next, placed);
        replies.push_back(std::exchange(next, {}));
        continue;
      }
      std::ranges::move(told_by(message), std::back_inserter(next.told));
      if (is_request(message) && &placed != messages.data()) {
        next.steers.push_back(request_text(message));
      }
      for (const ToolResult* result : blocks_of<ToolResult>(message)) {
        add_result(replies.back(), *result, placed.origin);
      }
    }
    return replies;
  }

  void add_reply(RecordedReply& reply, const PlacedMessage& placed) {
    const auto& [message, origin] = placed;
    reply.text = text_of(message);
    for (const ToolCall* written : blocks_of<ToolCall>(message)) {
      const ToolCall call = agent::unwrapped(*written);
      reply.tool_calls.push_back(
          {.id = call.id, .name = call.name, .input = call.input, .malformed = !call.defect.empty()});
    }
    if (reply.text.empty() && reply.tool_calls.empty()) {
      reply.stop_reason = "end_turn";
    }
    for (const json::object& end : steps_about(origin, message.id, StepKind::reply_end)) {
      reply.stop_reason = string_at(end, "end");
    }
    add_sub_agents(reply, placed);
  }

  void add_sub_agents(RecordedReply& reply, const PlacedMessage& parent) {
    const std::string prefix = fmt::format("{}/{}/", parent.origin.turn_id, parent.message.id);
    std::map<std::string, std::vector<PlacedMessage>> by_call;
    const auto& steps = steps_of(parent.origin.task);
    for (auto step = steps.lower_bound(prefix); step != steps.end() && step->first.starts_with(prefix);
         ++step) {
      const json::object& body = step->second.body;
      by_call[step->first.substr(prefix.size())].push_back(
          {{.id = journal::text_at(body, "id"),
            .role = from_json<Role>(body.at("role")),
            .content = from_json<std::vector<Block>>(body.at("content"))},
           {.task = parent.origin.task, .turn_id = step->second.turn_id}});
    }
    for (const auto& [call_id, messages] : by_call) {
      reply.sub_agents.push_back({call_id, replies_in(messages)});
    }
  }

  void add_result(RecordedReply& reply, const ToolResult& result, const Origin& origin) {
    const auto call = std::ranges::find(reply.tool_calls, result.call_id, &RecordedCall::id);
    if (call == reply.tool_calls.end()) {
      return;
    }
    call->approvals = steps_about<RecordedApproval>(origin, call->id, StepKind::approval);
    call->hosts = steps_about<RecordedHost>(origin, call->id, StepKind::host);
    call->fetches = steps_about<RecordedFetch>(origin, call->id, StepKind::fetch);
    for (RecordedResult& noted : steps_about<RecordedResult>(origin, call->id, StepKind::notes)) {
      call->result = std::move(noted);
    }
    const ToolOutput& output = result.output;
    call->result.text = output.text;
    call->result.error = output.error_text();
    take_off_notes(call->result);
    const bool lacks_sub_agent =
        call->name == "delegate" && !output.error &&
        std::ranges::count(reply.sub_agents, call->id, &RecordedSubAgent::call_id) == 0;
    call->outside = lacks_sub_agent || (output.error && output.error->reason == Reason::outcome_unknown);
    if (lacks_sub_agent) {
      notes_.push_back(fmt::format(
          "The sub-agent of {} is no longer known, so a replay takes its report as it is.", call->id));
    }
    if (call->malformed) {
      call->compare = Compare::status;
    }
  }

  brain::Database& database_;
  const journal::Task& task_;
  Notes& notes_;
  std::map<std::int64_t, std::multimap<std::string, PastStep>> steps_;
  bool has_lost_steps_ = false;
  bool has_lost_source_ = false;
  bool recalls_ = true;
  std::vector<permissions::StoredRule> stored_rules_ = permissions::RuleStore(database_).all();
  Time rules_read_to_;
};

}  // namespace

std::vector<RecordedTurn> read_turns(brain::Database& database, const journal::Task& task, Notes& notes) {
  return TurnReader(database, task, notes).read();
}

std::vector<std::string> told_by(const Message& message) {
  std::vector<std::string> told;
  for (const ContextBlock* block : blocks_of<ContextBlock>(message)) {
    if (block->source == "hook" || block->source == "nudge") {
      told.push_back(block->text);
    }
  }
  return told;
}

}  // namespace engine::replay
