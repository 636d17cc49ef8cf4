#pragma once

#include <optional>
#include <string>
#include <vector>

#include "brain/database.hpp"
#include "permissions/rule.hpp"

namespace engine::permissions {

struct StoredRule {
  std::string id;
  Effect effect = Effect::deny;
  std::string rule;
  /// Empty for every task.
  std::optional<std::string> task_id;
  Time created_at;
};

/// The task that a stored rule is for.
struct RuleOwner {
  std::int64_t key = 0;
  std::string id;
};

/// The table of the rules that were stored through the API or by an answer. A task's are deleted with it.
class RuleStore {
 public:
  explicit RuleStore(brain::Database& database) : database_(database) {}

  /// False in the brain of an earlier release, which has not been migrated yet.
  bool exists();
  /// Whether `add` would take it.
  Result<> check(Effect effect, std::string_view rule, const std::optional<RuleOwner>& task);
  /// Adding a rule that is there already gives that one.
  StoredRule add(Effect effect, std::string_view rule, const std::optional<RuleOwner>& task, Time now);
  /// False if there was none.
  bool remove(std::string_view id);
  /// Oldest first.
  std::vector<StoredRule> all();
  /// Those of that task alone, or without one those that hold for every task.
  RuleList rules_of(std::optional<std::int64_t> task);
  /// A fork is as restricted as its source. What was allowed is asked about again.
  void copy_restrictions(std::int64_t source, const RuleOwner& fork);

 private:
  std::vector<StoredRule> select(std::string_view condition, brain::SqlValues values);

  struct Parsed {
    /// Rules are only appended and deleted, so their count and the newest id tell one list from another.
    std::string version;
    RuleList rules;
  };

  brain::Database& database_;
  Parsed of_every_task_;
  Parsed of_last_task_;
};

}  // namespace engine::permissions
