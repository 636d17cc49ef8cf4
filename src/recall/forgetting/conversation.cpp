#include "recall/forgetting/conversation.hpp"

#include <algorithm>
#include <limits>

#include "agent/context/shown_history.hpp"
#include "attachments/attachment_tool.hpp"
#include "base/text.hpp"
#include "catalog/builtin_names.hpp"
#include "journal/stored_json.hpp"
#include "recall/memory_lines.hpp"
#include "recall/working_notes.hpp"

namespace engine::recall {
namespace {

constexpr std::string_view sub_agent_tool_name = "delegate";
constexpr std::string_view note_tool_name = "working_memory_write";
/// Stands in a note's or a request's copy where its middle is left out.
constexpr std::string_view gap = "\n[...]\n";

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

bool is_copy_of(std::string_view copy, std::string_view whole) {
  const std::size_t cut = copy.find(gap);
  return copy == whole || (cut != std::string_view::npos && whole.starts_with(copy.substr(0, cut)) &&
                           whole.ends_with(copy.substr(cut + gap.size())));
}

std::string_view without_attachment_lines(std::string_view copy) {
  for (std::size_t line = copy.rfind('\n');
       line != std::string_view::npos && copy.substr(line).starts_with("\n[attached: ");
       line = copy.rfind('\n')) {
    copy = copy.substr(0, line);
  }
  return copy;
}

std::string text_in(const json::array& blocks) {
  std::string text;
  for (const json::value& block : blocks) {
    if (block.at("type") == "text") {
      text.append(text.empty() ? "" : "\n\n").append(block.at("text").as_string());
    }
  }
  return text;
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

/// The digest of its bytes, or else its address.
std::string media_name(const json::value& media) {
  const json::object& block = media.as_object();
  return journal::text_at(block, block.contains("digest") ? "digest" : "url");
}

void remove_items(json::object& object, std::string_view list_name, const auto& test) {
  if (json::value* member = object.if_contains(list_name)) {
    json::array& list = member->as_array();
    list.erase(std::remove_if(list.begin(), list.end(), test), list.end());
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
  Walk(brain::Database& database, const journal::TaskOutline& outline, const Target& target,
       const WalkOptions& options, TaskChanges& changes)
      : database_(database), outline_(outline), target_(target), options_(options), changes_(changes) {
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
      source_request_ids_.insert(messages.at(key).id);
    }
  }

  /// Returns whether any message was rewritten.
  bool run() {
    for (const auto& [key, node] : outline_.messages) {
      visit(key, node);
    }
    result.at_leaf = outline_.leaf ? result.exposures.at(*outline_.leaf) : options_.at_start;
    result.outputs.unnamed = {.has_seen = result.at_leaf.has_seen || options_.has_recalled,
                              .supplied = result.at_leaf.supplied};
    for (const memory::Note& note : options_.notes) {
      visit_note(note);
    }
    return any_rewritten_;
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
    const bool is_in_open_turn = options_.of_open_turn && node.turn == outline_.open_turn;
    if (target_.message_ids.contains(node.id) || exposure.turn == forgotten ||
        (is_in_open_turn && options_.of_open_turn->turn == forgotten)) {
      exposure.turn = forgotten;
    } else if (source_starts_.contains(key)) {
      exposure.turn = source;
    } else if (key == asking_start_) {
      exposure = {.turn = asking};
    }
    exposure.has_seen =
        exposure.has_seen || exposure.turn != other || (is_in_open_turn && options_.of_open_turn->has_seen);
    return exposure;
  }

  void visit(std::int64_t key, const journal::MessageNode& node) {
    Exposure& exposure = result.exposures[key] = exposure_at(key, node);
    const journal::MessageBody before = journal::read_body(database_, key);
    journal::MessageBody body = before;
    const bool is_nudge = node.role == Role::user && visible_part(body.blocks).empty();
    const bool is_erased = node.is_request ? target_.message_ids.contains(node.id)
                                           : exposure.turn == Exposure::Turn::forgotten && !is_nudge;
    Place& place = places_[key] = place_of(node);
    note_media(body.blocks, is_erased);
    note_written_notes(body.blocks, place.request_id);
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
        cut_requests_.emplace(text_in(before.blocks), text_in(body.blocks));
      }
    }
    if (body.view.is_object() && exposure.has_seen) {
      visit_view(body.view.as_object(), place, exposure);
    }
    // Encrypted reasoning may hold what was erased before it.
    for (json::value& block : body.blocks) {
      if (place.is_after_rewrite && block.at("type") == "thinking") {
        block.as_object().erase("opaque");
      }
    }
    if (body != before) {
      journal::write_body(database_, key, body);
      place.is_after_rewrite = any_rewritten_ = true;
    }
    note_supply(key, body.blocks, exposure);
    if (exposure.has_seen) {
      exposed_requests_.insert(place.request_id);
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
        const std::string left = censored_note_lines(string_at(block, "text"), exposure);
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

  /// A summary covers many turns, so it counts as a later reply whatever turn it was written in.
  void visit_view(json::object& view, const Place& place, const Exposure& exposure) {
    const Exposure later{.has_seen = true, .supplied = exposure.supplied};
    const json::value summary = view.at("summary");
    journal::censor_value(view.at("summary"), cutter_for(target_, later, Author::model));
    if (view.at("summary") == summary && place.first_cut_source < view.at("first_kept").as_int64()) {
      // It may tell the target in other words. The next model call summarises what is left anew.
      view.at("first_kept") = 0;
      view.at("summary") = "";
      view.at("requests") = view.at("files") = json::array();
      view.erase("attachments");
      view.erase("attachments_turn");
    }
    drop_erased_media(view);
    journal::censor_value(view.at("files"), cutter_for(target_, later, Author::model));
    for (json::value& request : view.at("requests").as_array()) {
      request = what_is_left_of(request.as_string());
    }
  }

  /// For a view's copy of a user's message, which may lack its middle and ends with a list of attachments.
  [[nodiscard]] std::string what_is_left_of(std::string_view copy) const {
    const std::string_view text = without_attachment_lines(copy);
    const auto is_original = [&](const auto& texts) { return is_copy_of(text, texts.first); };
    const auto found = std::ranges::find_if(cut_requests_, is_original);
    if (found == cut_requests_.end()) {
      return std::string(copy);
    }
    const auto& [original, left] = *found;
    return (text == original ? left : agent::with_middle_cut(left, text.size(), trim(gap))) +
           std::string(copy.substr(text.size()));
  }

  /// Media that the user sends again in a message that stays is no longer counted as erased.
  void note_media(const json::array& blocks, bool is_erased) {
    for (const json::value& block : blocks) {
      if (block.at("type") != "media") {
        continue;
      }
      if (is_erased) {
        erased_media_.insert(media_name(block));
      } else {
        erased_media_.erase(media_name(block));
      }
    }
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
           std::ranges::any_of(erased_media_, [&](const std::string& digest) {
             return agent::id_of({.digest = digest}) == id;
           });
  }

  /// A view carries a request's attachments past a compaction, and names the media that a provider rejected.
  void drop_erased_media(json::object& view) const {
    remove_items(view, "attachments",
                 [&](const json::value& media) { return erased_media_.contains(media_name(media)); });
    remove_items(view, "rejected_media", [&](const json::value& entry) {
      const std::string_view identity = entry.as_string();
      return erased_media_.contains(std::string(identity.substr(identity.find(' ') + 1)));
    });
  }

  /// Nothing if the note was written for a forgotten message.
  [[nodiscard]] std::optional<memory::Note> censored_note(memory::Note note, const Exposure& exposure) const {
    if (target_.message_ids.contains(note.message_id)) {
      return std::nullopt;
    }
    // It may have been written in another answer to its message.
    Exposure written{.has_seen = exposure.has_seen || exposed_requests_.contains(note.message_id),
                     .supplied = exposure.supplied};
    note.key = journal::censored(note.key, cutter_for(target_, written, Author::model));
    if (source_request_ids_.contains(note.message_id)) {
      written.turn = Exposure::Turn::source;
    }
    note.value = journal::censored(note.value, cutter_for(target_, written, Author::model));
    return note;
  }

  [[nodiscard]] std::string censored_note_lines(std::string_view text, const Exposure& exposure) const {
    std::string kept;
    for (const std::string_view line : split(text, '\n')) {
      const auto parsed = parse_json(line);
      if (!parsed || !parsed->is_object()) {
        kept.append(line).append("\n");
        continue;
      }
      memory::Note shown{.key = std::string(string_at(parsed->as_object(), "key")),
                         .value = std::string(string_at(parsed->as_object(), "value"))};
      for (const memory::Note& note : written_notes_) {
        if (note.key == shown.key && is_copy_of(shown.value, note.value) && shown.message_id.empty()) {
          shown.message_id = note.message_id;
        }
      }
      if (const auto left = censored_note(shown, exposure); left == shown) {
        kept.append(line).append("\n");
      } else if (left) {
        kept += data_line({{"key", left->key}, {"value", left->value}});
      }
    }
    kept.pop_back();
    return kept;
  }

  void visit_note(const memory::Note& note) {
    const auto latest = latest_after_request_.find(note.message_id);
    const auto left = censored_note(
        note, latest == latest_after_request_.end() ? result.at_leaf : result.exposures.at(latest->second));
    if (left) {
      result.notes.push_back(*left);
    }
    if (left != note) {
      changes_.notes.insert(note.key);
    }
  }

  /// A message may show a version of a note that has expired or been overwritten since.
  void note_written_notes(const json::array& blocks, const std::string& request_id) {
    for (const json::value& block : blocks) {
      if (string_at(block.as_object(), "name") == note_tool_name) {
        const json::object& input = object_at(block.as_object(), "input");
        written_notes_.push_back({.key = journal::text_at(input, "key"),
                                  .value = journal::text_at(input, "value"),
                                  .message_id = request_id});
      }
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
                             !is_reply_since(database_, item_shown_by(line), answered->second))) {
        exposure.supplied.merge(found);
      }
    }
  }

  brain::Database& database_;
  const journal::TaskOutline& outline_;
  const Target& target_;
  const WalkOptions& options_;
  TaskChanges& changes_;

  std::set<std::int64_t> source_starts_;
  std::set<std::string> source_request_ids_;
  std::optional<std::int64_t> asking_start_;
  std::map<std::int64_t, Place> places_;
  /// By message key, when its first child was written.
  std::map<std::int64_t, Time> first_answered_at_;
  /// The ids of the user's messages that were served with the target in view, on any branch so far.
  std::set<std::string> exposed_requests_;
  /// The task's notes, and those that the calls so far wrote.
  std::vector<memory::Note> written_notes_ = options_.notes;
  bool any_rewritten_ = false;
  std::set<std::string> erased_media_;
  /// The latest call with each id.
  std::map<std::string, json::object> calls_;
  /// What is left of each user's text that was cut. A context view may carry a copy of it.
  std::map<std::string, std::string> cut_requests_;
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

CensoredConversation censor_conversation(brain::Database& database, std::int64_t task,
                                         const journal::TaskOutline& outline, const Target& target,
                                         const WalkOptions& options, TaskChanges& changes) {
  Walk walk(database, outline, target, options, changes);
  if (walk.run()) {
    journal::finish_rewrite(database, task);
  }
  return std::move(walk.result);
}

}  // namespace engine::recall
