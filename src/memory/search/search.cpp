#include "memory/search/search.hpp"

#include <algorithm>

#include "brain/transaction.hpp"
#include "memory/overrides.hpp"
#include "memory/search/hits.hpp"

namespace engine::memory {
namespace {

constexpr std::size_t episodes = std::to_underlying(Store::episodes);
constexpr std::size_t knowledge = std::to_underlying(Store::knowledge);
constexpr std::size_t social = std::to_underlying(Store::social);

/// People are addressed by name all the time, so a speaker's name in a message says little about it.
constexpr double addressed_weight = 0.1;
constexpr std::size_t min_closest = 50;

PerStore<std::size_t> wanted_by(const MemoryQuery& query) {
  return {query.episodes, query.facts, query.people};
}

struct Matches {
  PerStore<std::vector<Posting>> exact;
  PerStore<std::vector<Posting>> near;
};

Matches find_matches(brain::Database& database, const Term& term) {
  Matches matches{.exact = find_postings(database, term.exact)};
  if (!term.near.empty()) {
    matches.near = find_postings(database, term.near);
  }
  return matches;
}

std::set<std::string> named_speakers(brain::Database& database, const std::vector<Term>& terms) {
  std::set<std::string> names;
  for (const Term& term : terms) {
    if (has_postings(database, speaker_expression(term.word))) {
      names.insert(term.word);
    }
  }
  return names;
}

void add_words(PerStore<Evidence>& evidence, brain::Database& database, const QueryTerms& terms,
               const std::set<std::string>& speakers) {
  const bool only_names = speakers.size() == terms.words.size() && !terms.date;
  for (Term term : terms.words) {
    Matches matches = find_matches(database, term);
    for (const std::size_t store : {knowledge, social}) {
      evidence[store].add_word(term, matches.exact[store], matches.near[store]);
    }
    if (only_names) {
      matches.near = find_postings(database, speaker_expression(term.word));
    } else if (speakers.contains(term.word)) {
      term.weight = addressed_weight;
    }
    evidence[episodes].add_word(term, matches.exact[episodes], matches.near[episodes]);
  }
}

void add_meaning(PerStore<Evidence>& evidence, brain::Database& database, const MemoryQuery& query,
                 const QueryVector& meaning) {
  const auto wanted = wanted_by(query);
  for (const std::size_t store : {episodes, knowledge, social}) {
    if (wanted[store] > 0) {
      const std::size_t count = std::max(min_closest, wanted[store] * 2);
      Scores closest = find_closest(database, meaning, static_cast<Store>(store), count);
      const double floor = unrelated_level(closest, count);
      evidence[store].add_meaning(std::move(closest), floor);
    }
  }
}

}  // namespace

bool could_find_anything(brain::Database& database, const MemoryQuery& query) {
  const auto totals = keyword_totals(database);
  const auto wanted = wanted_by(query);
  return std::ranges::any_of(std::array{episodes, knowledge, social},
                             [&](std::size_t store) { return wanted[store] > 0 && totals[store].items > 0; });
}

SearchResults search_memory(brain::Database& database, const MemoryQuery& query,
                            const std::optional<QueryVector>& meaning, Time now) {
  const brain::Transaction snapshot(database);
  const QueryTerms terms = query_terms(query.mode == SearchMode::vector ? "" : query.text, now);
  const auto totals = keyword_totals(database);
  PerStore<Evidence> evidence{Evidence(totals[episodes]), Evidence(totals[knowledge]),
                              Evidence(totals[social])};
  const auto speakers = query.episodes > 0 ? named_speakers(database, terms.words) : std::set<std::string>();
  add_words(evidence, database, terms, speakers);
  if (meaning) {
    add_meaning(evidence, database, query, *meaning);
  }
  if (terms.date && query.episodes > 0) {
    const Matches matches = find_matches(database, *terms.date);
    evidence[episodes].add_date(matches.exact[episodes], matches.near[episodes]);
  }
  SearchResults found;
  if (query.episodes > 0) {
    found.episodes = episode_hits(database, evidence[episodes], query, speakers);
  }
  if (query.facts > 0) {
    found.facts = fact_hits(database, evidence[knowledge], query, terms.periods, now);
  }
  if (query.people > 0) {
    found.people = person_hits(database, evidence[social], query);
  }
  drop_overridden(database, found, query, now);
  return found;
}

}  // namespace engine::memory
