#pragma once

// The first half of censoring a task: its messages. Walking them also gives each message's Exposure,
// which then decides what its events, records and notes lose.

#include <map>
#include <set>
#include <string>

#include "journal/erasure_draft.hpp"
#include "memory/working_memory.hpp"
#include "recall/forgetting/saved_outputs.hpp"

namespace engine::recall {

/// The ids of the replies and results that follow any of these messages in their turns, on every branch.
std::set<std::string> replies_to(const journal::MessageNodes& messages, const std::set<std::string>& ids);

/// Who a call's result counts as written by. `input` has been censored already.
Author author_of_result(std::string_view tool, const json::value& input);

/// A turn during which something was forgotten.
struct TurnToClear {
  std::int64_t key = 0;
  Exposure exposure;
};

struct WalkOptions {
  /// The task's exposure before its first message.
  Exposure at_start;
  /// It has had the target recalled. A sub-agent's recall leaves no copy in the messages.
  bool has_recalled = false;
  std::optional<TurnToClear> to_clear;
  std::vector<memory::Note> notes;
};

struct CensoredConversation {
  /// By message key.
  std::map<std::int64_t, Exposure> exposures;
  Exposure at_leaf;
  /// The keys of the messages whose text was erased or cut.
  std::set<std::int64_t> cut_messages;
  /// The keys of the results that showed an erased attachment, and so were erased whole.
  std::set<std::int64_t> erased_results;
  /// What is left of each of the task's notes.
  std::vector<std::optional<memory::Note>> notes;
  SavedOutputs outputs;
};

/// Rewrites the task's messages on every branch, with their context views, and adds that to `changes`.
CensoredConversation censor_conversation(journal::ErasureDraft& draft, std::int64_t task,
                                         const journal::TaskOutline& outline, const Target& target,
                                         const WalkOptions& options, TaskChanges& changes);

}  // namespace engine::recall
