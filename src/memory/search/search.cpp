#include "memory/search/search.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "brain/transaction.hpp"
#include "memory/overrides.hpp"
#include "memory/search/hits.hpp"
#include "memory/search/languages.hpp"

namespace engine::memory {
namespace {

constexpr std::size_t episodes = std::to_underlying(Store::episodes);
constexpr std::size_t knowledge = std::to_underlying(Store::knowledge);
constexpr std::size_t social = std::to_underlying(Store::social);

/// People are addressed by name all the time, so a speaker's name in a message says little about it.
constexpr double addressed_weight = 0.1;

PerStore<std::size_t> wanted_by(const MemoryQuery& query) {
  return {query.episodes, query.facts, query.people};
}

/// The keyword index without the items of other scopes, which must neither take a place nor make a word seem
/// common.
class VisibleKeywords {
 public:
  VisibleKeywords(brain::Database& database, std::string_view scope)
      : database_(database), totals_(keyword_totals(database)) {
    brain::Rows rows = database.query(
        "SELECT key, kind FROM memory_items INDEXED BY memory_items_by_scope "
        "WHERE scope != '' AND scope != ?",
        {scope});
    PerStore<std::int64_t> counts{};
    while (rows.next()) {
      if (const auto store = store_of(static_cast<ItemKind>(rows.integer(1)))) {
        const auto key = static_cast<std::size_t>(rows.integer(0));
        is_hidden_.resize(std::max(is_hidden_.size(), key + 1));
        is_hidden_[key] = true;
        ++counts.at(std::to_underlying(*store));
      }
    }
    for (std::size_t store = 0; store < store_count; ++store) {
      KeywordTotals& total = totals_[store];
      total.words -= total.words * counts[store] / std::max<std::int64_t>(total.items, 1);
      total.items -= counts[store];
    }
  }

  [[nodiscard]] const PerStore<KeywordTotals>& totals() const { return totals_; }

  [[nodiscard]] PerStore<std::vector<Posting>> find(std::string_view expression) const {
    auto postings =
        expression.empty() ? PerStore<std::vector<Posting>>() : find_postings(database_, expression);
    for (std::vector<Posting>& list : postings) {
      std::erase_if(list, [this](const Posting& posting) {
        return posting.key < std::ssize(is_hidden_) && is_hidden_[posting.key];
      });
    }
    return postings;
  }

  [[nodiscard]] bool is_speaker(std::string_view word) const {
    const std::string expression = speaker_expression(word);
    return is_hidden_.empty() ? has_postings(database_, expression) : !find(expression)[episodes].empty();
  }

 private:
  brain::Database& database_;
  PerStore<KeywordTotals> totals_;
  /// By key.
  std::vector<bool> is_hidden_;
};

QueryHints hints_of(std::string_view text, const QueryTerms& terms, const VisibleKeywords& keywords,
                    Time now) {
  constexpr std::size_t max_bytes_read = 4096;
  QueryHints hints{.is_in_first_person = speaks_in_first_person(head_of(text, max_bytes_read))};
  for (const Term& term : terms.words) {
    if (keywords.is_speaker(term.word)) {
      hints.speakers.insert(term.word);
    }
  }
  const auto is_past = [now](const Period& period) { return period.last + std::chrono::days(1) <= now; };
  const auto is_no_number = [](const Term& term) { return term.word.find_first_of("0123456789") != 0; };
  // A query that says little else, such as "what did I do today?", can only mean the date.
  const bool says_little_else = std::ranges::count_if(terms.words, is_no_number) <= 2;
  hints.asks_for_date =
      says_little_else && (hints.is_in_first_person || std::ranges::all_of(terms.periods, is_past));
  return hints;
}

/// A store of which nothing is wanted gets none.
PerStore<Evidence> evidence_for(const QueryTerms& terms, const std::set<std::string>& speakers,
                                const VisibleKeywords& keywords, const PerStore<std::size_t>& wanted) {
  const auto& totals = keywords.totals();
  PerStore<Evidence> evidence{Evidence(totals[episodes]), Evidence(totals[knowledge]),
                              Evidence(totals[social])};
  const bool only_names = speakers.size() == terms.words.size() && !terms.date;
  for (Term term : terms.words) {
    const auto exact = keywords.find(term.exact);
    auto near = keywords.find(term.near);
    for (const std::size_t store : {knowledge, social}) {
      if (wanted[store] > 0) {
        evidence[store].add_word(term, exact[store], near[store]);
      }
    }
    if (wanted[episodes] == 0) {
      continue;
    }
    if (only_names) {
      near = keywords.find(speaker_expression(term.word));
    } else if (speakers.contains(term.word)) {
      term.weight = addressed_weight;
    }
    evidence[episodes].add_word(term, exact[episodes], near[episodes]);
  }
  if (terms.date && wanted[episodes] > 0) {
    evidence[episodes].add_date(keywords.find(terms.date->exact)[episodes],
                                keywords.find(terms.date->near)[episodes]);
  }
  return evidence;
}

}  // namespace

bool could_find_anything(brain::Database& database, const MemoryQuery& query) {
  const auto totals = keyword_totals(database);
  const auto wanted = wanted_by(query);
  return std::ranges::any_of(std::array{episodes, knowledge, social},
                             [&](std::size_t store) { return wanted[store] > 0 && totals[store].items > 0; });
}

SearchResults search_memory(brain::Database& database, const MemoryQuery& query,
                            const std::optional<QueryVector>& vector, const RankingWeights* weights,
                            Time now) {
  const brain::Transaction snapshot(database);
  const std::string_view text = query.mode == SearchMode::vector ? std::string_view() : query.text;
  const QueryTerms terms = query_terms(text, now);
  const VisibleKeywords keywords(database, query.scope);
  const QueryHints hints = hints_of(text, terms, keywords, now);
  const PerStore<Evidence> evidence = evidence_for(terms, hints.speakers, keywords, wanted_by(query));

  std::int64_t all_items = 0;
  for (const std::size_t store : {episodes, knowledge, social}) {
    all_items += wanted_by(query)[store] > 0 ? evidence[store].items() : 0;
  }
  SearchResults found;
  for (const Store store : {Store::episodes, Store::knowledge, Store::social}) {
    const std::size_t number = std::to_underlying(store);
    if (wanted_by(query)[number] == 0 || evidence[number].items() == 0) {
      continue;
    }
    std::optional<Meaning> meaning;
    if (vector) {
      meaning.emplace(database, *vector, query, store);
    }
    Ranker ranker(evidence[number], meaning ? &*meaning : nullptr,
                  weights != nullptr ? *weights : stock_weights(), query.mode, all_items);
    if (store == Store::episodes) {
      found.episodes = episode_hits(database, ranker, query, hints);
    } else if (store == Store::knowledge) {
      found.facts = fact_hits(database, ranker, query, hints, terms.periods, now);
    } else {
      found.people = person_hits(database, ranker, query);
    }
  }
  drop_overridden(database, found, query, now);
  return found;
}

}  // namespace engine::memory
