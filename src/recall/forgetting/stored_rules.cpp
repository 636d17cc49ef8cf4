#include "recall/forgetting/stored_rules.hpp"

#include "brain/schema.hpp"
#include "permissions/rule_origins.hpp"

namespace engine::recall {

void plan_stored_rules(brain::Database& database, const std::map<std::int64_t, Exposure>& exposures,
                       BrainErasure& erasure) {
  // A copy from an earlier release has no stored rules.
  if (!brain::has_column(database, "permission_rules", "answered_in")) {
    return;
  }
  const auto repeats_target = [&](const permissions::StoredRule& stored, const Exposure& exposure) {
    return !cutter_for(erasure.target, exposure, Author::model)(stored.rule).empty();
  };
  for (const permissions::StoredRule& stored : permissions::RuleStore(database).all()) {
    if (!repeats_target(stored, {.has_seen = true})) {
      continue;
    }
    const auto origin = exposures.find(permissions::answered_in(database, stored).value_or(0));
    if (stored.effect == permissions::Effect::allow && origin != exposures.end() &&
        repeats_target(stored, origin->second)) {
      erasure.changes.rules_revoked.insert(stored.id);
      erasure.steps.emplace_back(step::RevokeRule{stored.id});
    } else {
      erasure.changes.rules_left.insert(stored.id);
    }
  }
}

}  // namespace engine::recall
