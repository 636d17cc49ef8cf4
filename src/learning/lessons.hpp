#pragma once

#include "base/json.hpp"
#include "learning/trajectory.hpp"

namespace engine::learning {

/// What a batch did.
struct Tally {
  int parts = 0;
  int episodes = 0;
  int facts = 0;
  int heuristics = 0;
  int rules = 0;
  int people = 0;
  int soul_changes = 0;
  /// Entries that the user's profile gained.
  int profile = 0;
  /// Items that were known already.
  int merged = 0;
  /// Facts that were replaced or ended.
  int closed = 0;
  int signals = 0;
  /// Proposals that the conversation does not support, or that are malformed.
  int rejected = 0;
};
BOOST_DESCRIBE_STRUCT(Tally, (),
                      (parts, episodes, facts, heuristics, rules, people, soul_changes, profile, merged,
                       closed, signals, rejected))

/// The JSON object in a model's reply, if it has the shape that the prompt asks for.
Result<json::object> parse_lessons(std::string_view reply);

/// Fills the part's `stated_facts`. A long task has recalled thousands, so call it on a worker.
void find_stated_facts(brain::Database& database, TrajectoryPart& part);

/// Stores each proposal that passes its check against `part`, and applies the part's feedback. Call it inside
/// the transaction that marks the part as read.
void apply_lessons(const json::object& lessons, const TrajectoryPart& part, memory::Memory& memory,
                   brain::Database& database, EventSink& sink, Tally& tally);

}  // namespace engine::learning
