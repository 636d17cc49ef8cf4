#pragma once

// A remembered answer stores a rule that is made from the call, and so may quote it. These record in which
// task that was, so that forgetting can find the rule.

#include "permissions/rule_store.hpp"

namespace engine::permissions {

/// Call it for a rule that an answer has asked for at `now`. One that was stored before stays as it is.
inline void note_answered_in(brain::Database& database, const StoredRule& rule, std::int64_t task, Time now) {
  database.execute("UPDATE permission_rules SET answered_in = ? WHERE id = ? AND created_at = ?",
                   {task, rule.id, now});
}

/// Nothing for a rule that was stored through the API.
inline std::optional<std::int64_t> answered_in(brain::Database& database, const StoredRule& rule) {
  return database.query_integer("SELECT answered_in FROM permission_rules WHERE id = ?", {rule.id});
}

}  // namespace engine::permissions
