#include "recall/forgetting/turn_traffic.hpp"

#include <deque>

#include "journal/stored_json.hpp"
#include "recall/forgetting/forget_tool.hpp"
#include "recall/memory_lines.hpp"

namespace engine::recall {
namespace {

std::map<std::string, const Exposure*> exposures_by_id(const journal::TaskOutline& outline,
                                                       const CensoredConversation& conversation) {
  std::map<std::string, const Exposure*> exposures;
  for (const auto& [key, node] : outline.messages) {
    exposures[node.id] = &conversation.exposures.at(key);
  }
  return exposures;
}

std::string message_id_of(const Event& event) {
  return std::visit(
      [](const auto& kind) -> std::string {
        if constexpr (requires { kind.message_id; }) {
          return kind.message_id;
        }
        return "";
      },
      event);
}

/// Follows a task's events through its messages.
class EventWalk {
 public:
  EventWalk(const journal::TaskOutline& outline, const Target& target, CensoredConversation& conversation,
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
      if (conversation.erased_results.contains(key)) {
        erased_results_.insert(exposure);
      }
    }
  }

  void run(const std::vector<Envelope*>& events) {
    for (Envelope* envelope : events) {
      advance(*envelope);
      parent_call_id_ = envelope->parent_call_id;
      is_own_event_ = envelope->parent_call_id.empty();
      std::visit([&](auto& kind) { visit(kind, envelope->event); }, envelope->event);
    }
    for (const auto& [name, stream] : streams_) {
      journal::censor_deltas(stream.deltas, cutter_for(target_, stream.exposure, Author::model));
    }
    for (const auto& [name, input] : inputs_) {
      if (input.exposure.turn == Exposure::Turn::forgotten) {
        std::ranges::for_each(input.deltas, &std::string::clear);
      } else {
        journal::censor_input_deltas(input.deltas, cutter_for(target_, input.exposure, Author::model));
      }
    }
    // These calls have no result yet.
    for (const auto& [name, output] : outputs_) {
      journal::censor_deltas(output.deltas, cutter_for(target_, output.exposure, Author::tool));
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
    std::vector<std::string*> deltas;
  };

  void advance(const Envelope& envelope) {
    const auto turn = turns_.find(envelope.turn_id);
    const auto message = by_id_.find(message_id_of(envelope.event));
    const bool is_own_result =
        std::holds_alternative<event::ToolFinished>(envelope.event) && envelope.parent_call_id.empty();
    if (envelope.turn_id != turn_id_) {
      turn_id_ = envelope.turn_id;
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

  // Each overload gets the same event twice: as its own kind, and as an Event.

  void visit(auto& /*other*/, Event& event) { censor_as_model(event); }

  void visit(std::derived_from<event::Delta> auto& delta, Event& event) {
    const std::pair name(delta.message_id, event.index());
    streams_.try_emplace(name, current_).first->second.deltas.push_back(&delta.text.value);
  }

  void visit(event::ToolInputDelta& delta, Event& /*event*/) {
    const std::pair name(delta.message_id, delta.tool_call_id);
    inputs_.try_emplace(name, current_).first->second.deltas.push_back(&delta.partial_json.value);
  }

  void visit(event::ToolOutputChunk& output, Event& /*event*/) {
    const std::tuple name(parent_call_id_, output.tool_call_id, output.stream);
    outputs_.try_emplace(name, current_).first->second.deltas.push_back(&output.chunk.value);
  }

  void visit(event::MemoryRetrieved& retrieved, Event& /*event*/) {
    changes_.recalled_copies.merge(update_recalled_items(target_, retrieved.items.value.as_array()));
  }

  void visit(event::Steered& steered, Event& event) {
    const bool is_erased = target_.message_ids.contains(steered.message_id);
    journal::censor_event(event, is_erased ? journal::cut_all : cutter_for(target_, current_, Author::user));
  }

  void visit(event::ToolCalled& call, Event& event) {
    censor_with_input(event, call.input.value);
    result_authors_[call.tool_call_id] = author_of_result(call.tool, call.input.value);
  }

  void visit(event::RequestRaised& request, Event& event) {
    if (request.tool == forget_tool_name) {
      changes_.recalled_copies.merge(update_lines(request.question.value));
    }
    censor_with_input(event, request.input.value);
  }

  void visit(event::ToolFinished& result, Event& event) {
    if (is_own_event_ && erased_results_.contains(position_)) {
      journal::censor_event(event, journal::cut_all);
      return;
    }
    std::string& output = result.output.value;
    if (output.contains(memory_block_start)) {
      std::set<std::string> ids = update_lines(output);
      // A sub-agent's search is in no message.
      current_.has_seen = current_.has_seen || !ids.empty();
      changes_.recalled_copies.merge(ids);
    }
    const Author author = result_authors_.try_emplace(result.tool_call_id, Author::tool).first->second;
    if (!output.starts_with(memory_block_start)) {
      conversation_.outputs.add_named_in(output, current_);
      journal::censor_event(event, cutter_for(target_, current_, author));
    }
    // A call's live output loses what its result would.
    for (const auto stream : {event::OutputStream::stdout, event::OutputStream::stderr}) {
      if (const auto live = outputs_.extract({parent_call_id_, result.tool_call_id, stream})) {
        journal::censor_deltas(live.mapped().deltas, cutter_for(target_, current_, author));
      }
    }
  }

  void visit(event::TurnCompleted& completed, Event& event) {
    auto files = std::exchange(completed.files_changed, {});
    censor_as_model(event);
    // The files are still there, so their list loses only what a later reply would.
    const Exposure exposure =
        current_.turn == Exposure::Turn::forgotten ? Exposure{.has_seen = true} : current_;
    for (auto& path : files) {
      path.value = journal::censored(path.value, cutter_for(target_, exposure, Author::model));
    }
    completed.files_changed = std::move(files);
  }

  void censor_as_model(Event& event) const {
    journal::censor_event(event, cutter_for(target_, current_, Author::model));
  }

  void censor_with_input(Event& event, json::object& input) const {
    censor_as_model(event);
    if (current_.turn == Exposure::Turn::forgotten) {
      input.clear();
    }
  }

  std::set<std::string> update_lines(std::string& text) const {
    json::value lines(text);
    std::set<std::string> ids = update_recalled_lines(target_, lines);
    text = lines.as_string();
    return ids;
  }

  const Target& target_;
  CensoredConversation& conversation_;
  TaskChanges& changes_;
  std::set<const Exposure*> erased_results_;
  /// The current event is not a sub-agent's.
  bool is_own_event_ = true;
  std::map<std::string, const Exposure*> by_id_;
  std::map<std::string, TurnMessages> turns_;

  std::string turn_id_;
  std::string parent_call_id_;
  const Exposure* position_ = nullptr;
  Exposure current_;
  std::map<std::string, Author> result_authors_;
  /// By message id and type of delta.
  std::map<std::pair<std::string, std::size_t>, Stream> streams_;
  /// By message id and call id.
  std::map<std::pair<std::string, std::string>, Stream> inputs_;
  /// By the ids of the sub-agent's call, if any, and of the call itself.
  std::map<std::tuple<std::string, std::string, event::OutputStream>, Stream> outputs_;
};

/// Returns whether the member is there and has changed.
bool censor_member(json::object& record, std::string_view name, const journal::Cutter& cutter) {
  json::value* member = record.if_contains(name);
  if (member == nullptr) {
    return false;
  }
  const json::value before = *member;
  journal::censor_input(*member, cutter);
  return *member != before;
}

void censor_verdict(json::object& verdict, const journal::Cutter& cutter) {
  for (const std::string_view name : {"reason", "context", "output"}) {
    censor_member(verdict, name, cutter);
  }
  if (censor_member(verdict, "input", cutter)) {
    verdict["decision"] = name_of(HookDecision::deny);
    verdict["reason"] = "part of the input that the hook gave was forgotten";
  }
}

}  // namespace

void censor_events(journal::ErasureDraft& draft, std::int64_t task, const journal::TaskOutline& outline,
                   const Target& target, CensoredConversation& conversation, TaskChanges& changes) {
  changes.events.merge(draft.edit_events(task, outline.id, [&](const std::vector<Envelope*>& events) {
    EventWalk(outline, target, conversation, changes).run(events);
  }));
}

void censor_records(journal::ErasureDraft& draft, std::int64_t task, const journal::TaskOutline& outline,
                    const Target& target, const CensoredConversation& conversation) {
  const auto by_id = exposures_by_id(outline, conversation);
  draft.edit_records(task, [&](json::object& record) {
    const auto message = by_id.find(journal::text_at(record, "message_id"));
    const Exposure& exposure = message != by_id.end() ? *message->second : conversation.at_leaf;
    const journal::Cutter cutter = cutter_for(target, exposure, Author::model);
    const std::string type = journal::text_at(record, "type");
    if (type == "replied") {
      journal::censor_value(record.at("text"), cutter);
      for (json::value& call : record.at("calls").as_array()) {
        journal::censor_block(call.as_object(), cutter);
      }
    } else if (type == "held" || type == "ran") {
      update_recalled_lines(target, record.at("result").at("text"));
      journal::censor_block(record.at("result").as_object(), cutter);
    } else if (type == "asked") {
      update_recalled_lines(target, record.at("text"));
      for (const std::string_view name : {"text", "reason", "operation"}) {
        journal::censor_value(record.at(name), cutter);
      }
      censor_member(record, "diff", cutter);
      if (censor_member(record, "suggested_rule", cutter)) {
        record["suggested_rule"] = "";
      }
    } else if (type == "judged") {
      censor_verdict(record.at("verdict").as_object(), cutter);
    }
    censor_member(record, "notes", cutter);
    // An edited call never runs with a part of its input cut out.
    if (censor_member(record, "input", cutter) && type == "answered") {
      record["text"] = "no";
    }
  });
}

}  // namespace engine::recall
