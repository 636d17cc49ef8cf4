#include "recall/forgetting/conversation.hpp"

#include <algorithm>
#include <limits>

#include "agent/context/shown_history.hpp"
#include "attachments/attachment_tool.hpp"
#include "base/text.hpp"
#include "catalog/builtin_names.hpp"
#include "recall/forgetting/note_censor.hpp"
#include "recall/forgetting/view_censor.hpp"
#include "recall/memory_lines.hpp"
#include "recall/working_notes.hpp"

namespace engine::recall {
namespace {

constexpr std::string_view sub_agent_tool_name = "delegate";

bool is_sub_agent_tool(std::string_view tool) {
  return tool == sub_agent_tool_name || tool == catalog::plan_tool_name;
}

/// A message that steers a turn starts none.
bool starts_turn(const journal::MessageNodes& messages, const journal::MessageNode& node) {
  return node.is_request && (node.turn == 0 || !node.parent || messages.at(*node.parent).turn != node.turn);
}

/// The nearest message at or above `key` that passes `test`, or else the first.
std::int64_t climb_to(const journal::MessageNodes& messages, std::int64_t key, const auto& test) {
  while (!test(messages.at(key)) && messages.at(key).parent) {
    key = *messages.at(key).parent;
  }
  return key;
}

/// What a client is shown of a message.
json::array visible_part(json::array blocks) {
  const auto is_context = [](const json::value& block) { return block.at("type") == "context"; };
  blocks.erase(std::remove_if(blocks.begin(), blocks.end(), is_context), blocks.end());
  for (json::value& block : blocks) {
    block.as_object().erase("opaque");
    block.as_object().erase("defect");
  }
  return blocks;
}

/// Leaves the mark in place of all that was said. Calls, results and the copies of other memories stay.
void erase_said(json::array& blocks) {
  const auto is_said = [](const json::value& block) {
    const std::string_view source = string_at(block.as_object(), "source");
    return block.at("type") != "call" && block.at("type") != "result" && source != recall_source &&
           source != notes_source;
  };
  if (auto* const end = std::remove_if(blocks.begin(), blocks.end(), is_said); end != blocks.end()) {
    blocks.erase(end, blocks.end());
    blocks.insert(blocks.begin(), json::object{{"type", "text"}, {"text", erased_text}});
  }
}

/// Whether the item is the episode of a reply that was written at `time` or later.
bool is_reply_since(brain::Database& database, std::string_view item_id, Time time) {
  return database
      .query(R"(
          SELECT 1 FROM memory_items AS episode JOIN memory_sources ON item = episode.key
          JOIN messages ON messages.id = message_id
          WHERE episode.id = ? AND kind = ? AND role = 'assistant' AND messages.created_at >= ?)",
             {item_id, std::to_underlying(memory::ItemKind::episode), time})
      .next();
}

class Walk {
 public:
  Walk(journal::ErasureDraft& draft, std::int64_t task, const journal::TaskOutline& outline,
       const Target& target, const WalkOptions& options, TaskChanges& changes)
      : draft_(draft), task_(task), outline_(outline), target_(target), options_(options), changes_(changes) {
    const journal::MessageNodes& messages = outline.messages;
    for (const auto& [key, node] : messages) {
      if (node.parent) {
        first_answered_at_.try_emplace(*node.parent, node.created_at);
      }
      if (target.source_ids.contains(node.id)) {
        source_starts_.insert(
            climb_to(messages, key, [](const journal::MessageNode& above) { return above.is_request; }));
      }
    }
    if (outline.id == target.asking_task_id && outline.leaf) {
      asking_start_ = climb_to(messages, *outline.leaf, std::bind_front(starts_turn, std::cref(messages)));
    }
    for (const std::int64_t key : source_starts_) {
      notes_.add_source_request(messages.at(key).id);
    }
  }

  void run() {
    for (const auto& [key, node] : outline_.messages) {
      visit(key, node);
    }
    result.at_leaf = outline_.leaf ? result.exposures.at(*outline_.leaf) : options_.at_start;
    result.outputs.unnamed = {.has_seen = result.at_leaf.has_seen || options_.has_recalled,
                              .supplied = result.at_leaf.supplied};
    for (const memory::Note& note : options_.notes) {
      visit_note(note);
    }
  }

  CensoredConversation result;

 private:
  /// What a message takes over from those before it on its path.
  struct Place {
    std::int64_t position = 0;
    /// The id of the user's message that it answers.
    std::string request_id;
    /// The position of the first message that this walk erased, or cut the user's words from.
    std::int64_t first_cut_source = std::numeric_limits<std::int64_t>::max();
    bool is_after_rewrite = false;
  };

  [[nodiscard]] Exposure exposure_at(std::int64_t key, const journal::MessageNode& node) const {
    using enum Exposure::Turn;
    Exposure exposure = node.parent ? result.exposures.at(*node.parent) : options_.at_start;
    if (starts_turn(outline_.messages, node)) {
      exposure.turn = other;
    }
    const bool is_to_clear = options_.to_clear && node.turn == options_.to_clear->key;
    if (target_.message_ids.contains(node.id) || exposure.turn == forgotten ||
        (is_to_clear && options_.to_clear->exposure.turn == forgotten)) {
      exposure.turn = forgotten;
    } else if (source_starts_.contains(key)) {
      exposure.turn = source;
    } else if (key == asking_start_) {
      exposure = {.turn = asking};
    }
    exposure.has_seen =
        exposure.has_seen || exposure.turn != other || (is_to_clear && options_.to_clear->exposure.has_seen);
    return exposure;
  }

  void visit(std::int64_t key, const journal::MessageNode& node) {
    Exposure& exposure = result.exposures[key] = exposure_at(key, node);
    const journal::MessageBody before = draft_.body_of(key);
    journal::MessageBody body = before;
    const bool is_nudge = node.role == Role::user && visible_part(body.blocks).empty();
    const bool is_erased = node.is_request ? target_.message_ids.contains(node.id)
                                           : exposure.turn == Exposure::Turn::forgotten && !is_nudge;
    Place& place = places_[key] = place_of(node);
    views_.add_media(body.blocks, is_erased);
    notes_.add_written_notes(body.blocks, place.request_id);
    if (is_erased) {
      erase_said(body.blocks);
    }
    for (json::value& block : body.blocks) {
      if (shows_erased_media(block.as_object())) {
        journal::erase_block(block.as_object());
        result.erased_results.insert(key);
      }
      visit_block(block.as_object(), node, exposure);
    }
    if (visible_part(body.blocks) != visible_part(before.blocks)) {
      if (is_erased || node.is_request) {
        place.first_cut_source = std::min(place.first_cut_source, place.position);
      }
      (is_erased ? changes_.messages_erased : changes_.messages_changed).insert(node.id);
      result.cut_messages.insert(key);
      if (node.is_request) {
        views_.add_cut_request(before.blocks, body.blocks);
      }
    }
    if (body.view.is_object() && exposure.has_seen) {
      views_.censor(body.view.as_object(), place.first_cut_source, exposure);
    }
    // Encrypted reasoning may hold what was erased before it.
    for (json::value& block : body.blocks) {
      if (place.is_after_rewrite && block.at("type") == "thinking") {
        block.as_object().erase("opaque");
      }
    }
    if (body != before) {
      draft_.edit_message(task_, key, before, body);
      place.is_after_rewrite = true;
    }
    note_supply(key, body.blocks, exposure);
    if (exposure.has_seen) {
      notes_.add_exposed_request(place.request_id);
    }
    latest_after_request_[place.request_id] = key;
  }

  [[nodiscard]] Place place_of(const journal::MessageNode& node) const {
    Place place = node.parent ? places_.at(*node.parent) : Place();
    place.position += node.parent ? 1 : 0;
    if (node.is_request) {
      place.request_id = node.id;
    }
    return place;
  }

  void visit_block(json::object& block, const journal::MessageNode& node, Exposure& exposure) {
    // This is a copy, since adding a member to the block moves the others.
    const std::string type(string_at(block, "type"));
    if (type == "context") {
      visit_recalled(block, exposure);
      if (string_at(block, "source") == notes_source) {
        const std::string left = notes_.censored_lines(string_at(block, "text"), exposure);
        exposure.has_seen = exposure.has_seen || left != string_at(block, "text");
        block["text"] = left;
      }
    } else if (type == "result") {
      visit_result(block, node, exposure);
    } else if (type == "call" && exposure.turn == Exposure::Turn::forgotten) {
      journal::erase_block(block);
    } else {
      journal::censor_block(block,
                            cutter_for(target_, exposure, node.is_request ? Author::user : Author::model));
    }
    if (type == "call") {
      calls_.insert_or_assign(std::string(string_at(block, "id")), block);
    }
  }

  void visit_recalled(json::object& block, Exposure& exposure) {
    std::set<std::string> ids = update_recalled_lines(target_, block.at("text"));
    exposure.has_seen = exposure.has_seen || !ids.empty();
    changes_.recalled_copies.merge(ids);
  }

  void visit_result(json::object& block, const journal::MessageNode& node, Exposure& exposure) {
    if (string_at(block, "text").contains(memory_block_start)) {
      visit_recalled(block, exposure);
    }
    if (string_at(block, "text").starts_with(memory_block_start)) {
      return;
    }
    result.outputs.add_named_in(string_at(block, "text"), exposure);
    if (exposure.turn == Exposure::Turn::forgotten) {
      journal::erase_block(block);
      return;
    }
    json::object& call = calls_[std::string(string_at(block, "call_id"))];
    const std::string tool(string_at(call, "name"));
    if (!exposure.has_seen && options_.has_recalled && is_sub_agent_tool(tool) &&
        node.created_at >= target_.since) {
      exposure.has_seen =
          !target_.traces.find(string_at(block, "text"), Traces::Search::runs_and_values, exposure.supplied)
               .empty();
    }
    journal::censor_block(block, cutter_for(target_, exposure, author_of_result(tool, call["input"])));
  }

  /// Whether the block is the result of a call that read an erased attachment by its id.
  [[nodiscard]] bool shows_erased_media(const json::object& block) const {
    const auto call = calls_.find(std::string(string_at(block, "call_id")));
    if (call == calls_.end()) {
      return false;
    }
    const std::string_view tool = string_at(call->second, "name");
    const std::string_view id = trim(string_at(object_at(call->second, "input"), "id"));
    return (tool == attachments::attachment_tool_name || tool == agent::history_tool_name) &&
           views_.is_erased_attachment(id);
  }

  void visit_note(const memory::Note& note) {
    const auto latest = latest_after_request_.find(note.message_id);
    const auto left = notes_.censored(
        note, latest == latest_after_request_.end() ? result.at_leaf : result.exposures.at(latest->second));
    result.notes.push_back(left);
    if (left != note) {
      changes_.notes.insert(note.key);
    }
  }

  /// Adds the traces that are still in the message to `supplied`, so that later replies keep them.
  void note_supply(std::int64_t key, const json::array& blocks, Exposure& exposure) const {
    for (const json::value& block : blocks) {
      if (string_at(block.as_object(), "source") == recall_source) {
        note_recalled_supply(key, string_at(block.as_object(), "text"), exposure);
        continue;
      }
      for (const std::string_view name : {"text", "error"}) {
        target_.traces.collect(string_at(block.as_object(), name), exposure.supplied);
      }
      target_.traces.collect(dump(object_at(block.as_object(), "input")), exposure.supplied);
    }
  }

  /// A retry adds what it recalls to an old message. A reply among that may descend from the first answer to
  /// that message, and each would then count as the other's supply.
  void note_recalled_supply(std::int64_t key, std::string_view lines, Exposure& exposure) const {
    const auto answered = first_answered_at_.find(key);
    for (const std::string_view line : split(lines, '\n')) {
      Fingerprints found;
      target_.traces.collect(line, found);
      if (!found.empty() && (answered == first_answered_at_.end() ||
                             !is_reply_since(draft_.database(), item_shown_by(line), answered->second))) {
        exposure.supplied.merge(found);
      }
    }
  }

  journal::ErasureDraft& draft_;
  std::int64_t task_;
  const journal::TaskOutline& outline_;
  const Target& target_;
  const WalkOptions& options_;
  TaskChanges& changes_;

  std::set<std::int64_t> source_starts_;
  std::optional<std::int64_t> asking_start_;
  std::map<std::int64_t, Place> places_;
  /// By message key, when its first child was written.
  std::map<std::int64_t, Time> first_answered_at_;
  NoteCensor notes_{target_, options_.notes};
  ViewCensor views_{target_};
  /// The latest call with each id.
  std::map<std::string, json::object> calls_;
  /// By the id of a user's message, the key of the last message that serves it.
  std::map<std::string, std::int64_t> latest_after_request_;
};

}  // namespace

std::set<std::string> replies_to(const journal::MessageNodes& messages, const std::set<std::string>& ids) {
  std::set<std::int64_t> reached;
  std::set<std::string> replies;
  for (const auto& [key, node] : messages) {
    const bool follows = node.parent && reached.contains(*node.parent) && !starts_turn(messages, node);
    if (follows || ids.contains(node.id)) {
      reached.insert(key);
    }
    if (follows && node.role != Role::user) {
      replies.insert(node.id);
    }
  }
  return replies;
}

Author author_of_result(std::string_view tool, const json::value& input) {
  if (is_sub_agent_tool(tool) || tool == agent::history_tool_name) {
    return Author::model;
  }
  if (tool == question_tool_name) {
    return Author::answering_user;
  }
  return dump(input).contains(erased_text) ? Author::tool_given_target : Author::tool;
}

CensoredConversation censor_conversation(journal::ErasureDraft& draft, std::int64_t task,
                                         const journal::TaskOutline& outline, const Target& target,
                                         const WalkOptions& options, TaskChanges& changes) {
  Walk walk(draft, task, outline, target, options, changes);
  walk.run();
  return std::move(walk.result);
}

}  // namespace engine::recall
