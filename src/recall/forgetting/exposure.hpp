#pragma once

// What is cut from a text depends on who wrote it, and on what the conversation had shown by then.

#include <set>
#include <string>

#include "recall/forgetting/target.hpp"

namespace engine::recall {

enum class Author {
  user,
  /// The user, in the result of a question. It goes with a forgotten turn, as their messages do not.
  answering_user,
  /// Also a tool that only repeats the model, such as a sub-agent.
  model,
  tool,
  /// A tool whose call held the target.
  tool_given_target,
};

/// What a conversation has seen of the target at one point.
struct Exposure {
  enum class Turn {
    other,
    /// From a forgotten message to the end of its turn.
    forgotten,
    /// A forgotten statement came from this turn.
    source,
    /// This turn asked to forget the target.
    asking,
  };

  /// The target, or a recalled copy of it, came before. Otherwise nothing is cut.
  bool has_seen = false;
  Turn turn = Turn::other;
  /// The traces that the conversation also has from text which stays, such as a file or another message of
  /// the user. A reply may have them from there, so they are not cut.
  Fingerprints supplied;
};

/// `target` and `exposure` must outlive the cutter.
journal::Cutter cutter_for(const Target& target, const Exposure& exposure, Author author);

/// The id of the item that a line of recalled memory shows. Empty for any other line.
std::string_view item_shown_by(std::string_view line);

/// Drops the lines that show erased items, and updates those of changed items. Returns the ids of both.
std::set<std::string> update_recalled_lines(const Target& target, json::value& text);
/// The same for the `items` of a `memory_retrieval` event.
std::set<std::string> update_recalled_items(const Target& target, json::array& items);

}  // namespace engine::recall
