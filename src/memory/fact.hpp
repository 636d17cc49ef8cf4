#pragma once

#include <optional>
#include <string>

#include "base/clock.hpp"
#include "memory/item.hpp"

namespace engine::memory {

BOOST_DEFINE_ENUM_CLASS(FactType, fact, rule, heuristic)

struct Fact {
  /// Given by the store.
  std::string id;
  /// Who or what it is about. Letter case, hyphens and underscores do not tell two subjects or attributes
  /// apart.
  std::string subject;
  /// Something of which the subject has one at a time, such as "employer". Leave it empty where several can
  /// hold at once, as with likes: such a fact replaces nothing.
  std::string attribute;
  /// The attribute's bare value, such as "Acme", by which other wordings are known as the same fact. Empty
  /// means the content.
  std::string value;
  /// The statement, readable on its own.
  std::string content;
  FactType type = FactType::fact;
  /// As it was at `confirmed_at`; see `confidence_at`.
  double confidence = 0.8;
  /// What wrote it, such as "tool", "learning" or "api".
  std::string source;
  /// These two default to now, and are always present in what is read back.
  std::optional<Time> confirmed_at;
  std::optional<Time> valid_from;
  std::optional<Time> valid_until;
  Provenance provenance;

  // Given by the store.
  /// The id of the later value that closed its window. That fact may since have been forgotten.
  std::optional<std::string> replaced_by;
  /// The end that it has unless it is replaced before.
  std::optional<Time> stated_until;
  /// Its replacement was undone, and it now holds beside later values.
  bool reopened = false;
  /// While it is being stored: what its masks stand for. Only a digest of it is kept.
  std::string masked_values;
};

/// The words besides its content by which a fact is found.
std::string heading_of(const Fact& fact);

/// Without confirmation, confidence halves each year for a fact and each quarter for a heuristic. A rule
/// keeps its confidence.
double confidence_at(const Fact& fact, Time now);

}  // namespace engine::memory
