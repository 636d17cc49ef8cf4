#include "memory/overrides.hpp"

#include "memory/search/words.hpp"

namespace engine::memory {

bool is_overridden(brain::Database& database, const Fact& fact, std::string_view scope, Time at) {
  if (scope.empty() || !fact.provenance.scope.empty() || fact.attribute.empty()) {
    return false;
  }
  // Only a rule takes the place of a rule.
  return database
      .query(R"(
          SELECT 1 FROM memory_facts CROSS JOIN memory_live ON key = item
          WHERE subject_key = ?1 AND attribute_key = ?2 AND attribute_key != '' AND valid_from BETWEEN ?3 AND ?4
            AND (valid_until IS NULL OR valid_until > ?4) AND (type = 'rule' OR ?5 != 'rule'))",
             {scoped_key(scope, fact.subject), comparable_name(fact.attribute), fact.valid_from, at,
              name_of(fact.type)})
      .next();
}

void drop_overridden(brain::Database& database, SearchResults& found, const MemoryQuery& query, Time now) {
  std::erase_if(found.facts, [&](const Hit<Fact>& hit) {
    // A query that names a date asks what held then.
    return !hit.why.date && is_overridden(database, hit.item, query.scope, query.as_of.value_or(now));
  });
}

}  // namespace engine::memory
