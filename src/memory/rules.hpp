#pragma once

// Rules are followed in every task that sees their scope, so a model has little say in what they hold.

#include <algorithm>

#include "memory/knowledge.hpp"
#include "memory/search/words.hpp"

namespace engine::memory {

/// A rule with no field that a model chose.
inline Fact rule_of(std::string instruction, std::string source, Provenance provenance) {
  return {.subject = "user",
          .content = std::move(instruction),
          .type = FactType::rule,
          .confidence = 0.9,
          .source = std::move(source),
          .provenance = std::move(provenance)};
}

inline bool would_replace_rule(const Knowledge& knowledge, const Fact& fact) {
  return !fact.attribute.empty() &&
         std::ranges::any_of(knowledge.about(fact.subject, fact.provenance.scope), [&](const Fact& known) {
           return known.type == FactType::rule && !known.valid_until &&
                  comparable_name(known.attribute) == comparable_name(fact.attribute);
         });
}

}  // namespace engine::memory
