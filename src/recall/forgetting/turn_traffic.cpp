#include "recall/forgetting/turn_traffic.hpp"

#include <deque>

#include "journal/stored_json.hpp"
#include "recall/memory_lines.hpp"
#include "recall/memory_tools.hpp"

namespace engine {
namespace {

std::map<std::string, const Exposure*> exposures_by_id(const TaskOutline& outline,
                                                       const CensoredConversation& conversation) {
  std::map<std::string, const Exposure*> exposures;
  for (const auto& [key, node] : outline.messages) {
    exposures[node.id] = &conversation.exposures.at(key);
  }
  return exposures;
}

/// Follows a task's events through its messages.
class EventWalk {
 public:
  EventWalk(const TaskOutline& outline, const Target& target, CensoredConversation& conversation,
            TaskChanges& changes)
      : target_(target),
        conversation_(conversation),
        changes_(changes),
        by_id_(exposures_by_id(outline, conversation)) {
    for (const auto& [key, node] : outline.messages) {
      const Exposure* exposure = &conversation.exposures.at(key);
      TurnMessages& turn = turns_.try_emplace(node.turn_id, exposure).first->second;
      if (node.role == Role::tool) {
        turn.results.push_back(exposure);
      }
    }
  }

  void run(std::vector<json::object>& events) {
    for (json::object& event : events) {
      advance(event);
      visit(event);
    }
    for (const auto& [name, stream] : streams_) {
      censor_deltas(stream.deltas, cutter_for(target_, stream.exposure, Author::model));
    }
  }

 private:
  struct TurnMessages {
    explicit TurnMessages(const Exposure* its_first) : first(its_first) {}

    const Exposure* first;
    /// Each has one `tool_result` event, in the same order.
    std::deque<const Exposure*> results;
  };

  struct Stream {
    Exposure exposure;
    std::vector<json::value*> deltas;
  };

  void advance(const json::object& event) {
    const auto turn = turns_.find(text_at(event, "turn_id"));
    const auto message = by_id_.find(text_at(event, "message_id"));
    const bool is_own_result =
        string_at(event, "type") == "tool_result" && !event.contains("parent_tool_call_id");
    if (string_at(event, "turn_id") != turn_id_) {
      turn_id_ = string_at(event, "turn_id");
      // A retry has no message until its first reply is whole.
      const Exposure* retried = message != by_id_.end() ? message->second : &conversation_.at_leaf;
      move_to(turn != turns_.end() ? turn->second.first : retried);
    } else if (is_own_result && turn != turns_.end() && !turn->second.results.empty()) {
      move_to(turn->second.results.front());
      turn->second.results.pop_front();
    } else if (message != by_id_.end()) {
      move_to(message->second);
    }
  }

  void move_to(const Exposure* exposure) {
    if (std::exchange(position_, exposure) != exposure) {
      current_ = *exposure;
    }
  }

  void visit(json::object& event) {
    const std::string type = text_at(event, "type");
    if (json::value* text = event.if_contains("text")) {
      const std::pair name(text_at(event, "message_id"), type);
      streams_.try_emplace(name, current_).first->second.deltas.push_back(text);
    } else if (type == "memory_retrieval") {
      changes_.recalled_copies.merge(update_recalled_items(target_, event.at("items").as_array()));
    } else if (type == "steer_delivered") {
      const bool is_erased = target_.message_ids.contains(text_at(event, "message_id"));
      censor_event(event, is_erased ? cut_all : cutter_for(target_, current_, Author::user));
    } else if (type == "tool_result") {
      visit_result(event);
    } else {
      visit_other(event, type);
    }
  }

  void visit_result(json::object& event) {
    if (string_at(event, "output").contains(memory_block_start)) {
      std::set<std::string> ids = update_recalled_lines(target_, event.at("output"));
      // A sub-agent's search is in no message.
      current_.has_seen = current_.has_seen || !ids.empty();
      changes_.recalled_copies.merge(ids);
    }
    if (!string_at(event, "output").starts_with(memory_block_start)) {
      conversation_.outputs.add_named_in(string_at(event, "output"), current_);
      const auto author =
          result_authors_.try_emplace(text_at(event, "tool_call_id"), Author::tool).first->second;
      censor_event(event, cutter_for(target_, current_, author));
    }
  }

  void visit_other(json::object& event, std::string_view type) {
    if (string_at(event, "tool") == forget_tool_name && event.contains("question")) {
      changes_.recalled_copies.merge(update_recalled_lines(target_, event.at("question")));
    }
    const bool is_erased = current_.turn == Exposure::Turn::forgotten;
    // The files are still there, so their list loses only what a later reply would.
    json::value files = event.contains("files_changed") ? event.at("files_changed") : json::value();
    censor_event(event, cutter_for(target_, current_, Author::model));
    if (is_erased && !files.is_null()) {
      const Exposure later{.has_seen = true};
      censor_value(files, cutter_for(target_, later, Author::model));
      event.at("files_changed") = std::move(files);
    }
    if (is_erased && event.contains("input")) {
      event.at("input") = json::object();
    }
    if (type == "tool_call") {
      result_authors_[text_at(event, "tool_call_id")] =
          author_of_result(string_at(event, "tool"), event.at("input"));
    }
  }

  const Target& target_;
  CensoredConversation& conversation_;
  TaskChanges& changes_;
  std::map<std::string, const Exposure*> by_id_;
  std::map<std::string, TurnMessages> turns_;

  std::string turn_id_;
  const Exposure* position_ = nullptr;
  Exposure current_;
  std::map<std::string, Author> result_authors_;
  /// By message id and type of delta.
  std::map<std::pair<std::string, std::string>, Stream> streams_;
};

}  // namespace

void censor_events(Database& database, std::int64_t task, const TaskOutline& outline, const Target& target,
                   CensoredConversation& conversation, TaskChanges& changes) {
  const std::vector<std::string> changed =
      edit_events(database, task, [&](std::vector<json::object>& events) {
        EventWalk(outline, target, conversation, changes).run(events);
      });
  changes.events.insert(changed.begin(), changed.end());
}

void censor_records(Database& database, std::int64_t task, const TaskOutline& outline, const Target& target,
                    const CensoredConversation& conversation) {
  const auto by_id = exposures_by_id(outline, conversation);
  edit_records(database, task, [&](json::object& record) {
    const auto message = by_id.find(text_at(record, "message_id"));
    const Exposure& exposure = message != by_id.end() ? *message->second : conversation.at_leaf;
    const Cutter cutter = cutter_for(target, exposure, Author::model);
    const std::string type = text_at(record, "type");
    if (type == "replied") {
      censor_value(record.at("text"), cutter);
      for (json::value& call : record.at("calls").as_array()) {
        censor_block(call.as_object(), cutter);
      }
    } else if (type == "held") {
      update_recalled_lines(target, record.at("result").at("text"));
      censor_block(record.at("result").as_object(), cutter);
    } else if (type == "asked") {
      update_recalled_lines(target, record.at("text"));
      for (const std::string_view name : {"text", "reason", "operation"}) {
        censor_value(record.at(name), cutter);
      }
      censor_input(record.at("input"), cutter);
    }
  });
}

}  // namespace engine
