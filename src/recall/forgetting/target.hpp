#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "memory/item_record.hpp"
#include "recall/forgetting/changes.hpp"
#include "recall/forgetting/statement_index.hpp"
#include "recall/forgetting/traces.hpp"

namespace engine::recall {

inline constexpr std::string_view question_tool_name = "ask_user";

/// What is to be forgotten. It names things by id, so it applies to a copy of the brain as well.
struct Target {
  std::set<std::string> item_ids;
  /// These go whole, with the replies that follow them in their turns.
  std::set<std::string> message_ids;
  StatementIndex statements;
  /// The messages that the statements came from or were written in.
  std::set<std::string> source_ids;
  /// The texts of the facts among the statements. In a copy of the brain, the same fact may have another id.
  std::set<std::string> fact_texts;
  std::vector<LeftMessage> left;
  Traces traces;
  /// When the first of its messages was written.
  Time since;
  /// The task whose running turn asked to forget, if one did.
  std::string asking_task_id;
  /// By id, what is left of the items that have been cut so far.
  std::map<std::string, std::string> new_texts;
  /// By id, the lines that take the place of those of corrected items.
  std::map<std::string, json::object> new_lines;
};

/// `not_found` if one of the ids is not an item of those kinds. No kinds means any.
Result<Target> target_of(brain::Database& database, const std::vector<std::string>& ids,
                         const std::vector<memory::ItemKind>& kinds);

}  // namespace engine::recall
