#include "memory/search/ranker.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "memory/search/kept_places.hpp"
#include "memory/search/words.hpp"

namespace engine::memory {
namespace {

using enum RankSignal;

constexpr std::size_t shortlist_size = 100;
/// This many places of the shortlist go to the nearest vectors, whatever their keywords.
constexpr std::size_t shortlisted_by_meaning = 16;
/// In the rough score, the nearest vector is worth this share of a good keyword match.
constexpr double rough_meaning_share = 0.5;
constexpr double rough_speaker_boost = 0.5;
/// A larger store has more chance matches, so relevance asks more of it. That stops at this size, beyond
/// which it would shut out true matches too.
constexpr double max_store_size = 512;
constexpr double min_store_size = 32;
/// While a store is smaller than this, what the user said costs little and may bear on anything that they ask
/// for themselves.
constexpr double new_store_size = 128;

/// Ties go to the newer item.
bool is_better(const Candidate& left, const Candidate& right) {
  return std::tie(left.score, left.key) > std::tie(right.score, right.key);
}

/// Offers keys to `take`, best first, until it has taken `count`.
void take_best(Scores scores, std::size_t count, const std::function<bool(ItemKey)>& take) {
  const auto order = [](const Scored& item) { return std::pair(item.score, item.key); };
  std::ranges::make_heap(scores, {}, order);
  for (; count > 0 && !scores.empty(); scores.pop_back()) {
    std::ranges::pop_heap(scores, {}, order);
    count -= take(scores.back().key) ? 1 : 0;
  }
}

/// The worth of the keyword that this word is or holds. A word that is none has their mean worth.
double worth_of(std::string_view written, const Evidence& evidence) {
  double worth = 0;
  for (const Word& word : words_of(written)) {
    for (const Evidence::Keyword& keyword : evidence.keywords()) {
      if (word.unspaced ? word.text.contains(keyword.word) : word.text == keyword.word) {
        worth = std::max(worth, keyword.worth);
      }
    }
  }
  const auto count = static_cast<double>(evidence.keywords().size());
  return worth > 0 ? worth : (evidence.full_match() + 1) / (count + 1);
}

double sum(const std::vector<double>& numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

double highest(const std::vector<double>& numbers) {
  return numbers.empty() ? 0 : std::ranges::max(numbers);
}

/// Each part of the query counts once, for the item that matches it best.
void keep_higher(std::vector<double>& best, const std::vector<double>& matches, double share = 1) {
  best.resize(std::max(best.size(), matches.size()));
  for (std::size_t part = 0; part < matches.size(); ++part) {
    best[part] = std::max(best[part], share * matches[part]);
  }
}

/// How each part of the query matches a candidate.
struct Spread {
  std::vector<double> own;
  /// With its neighbours' shares.
  std::vector<double> nearby;
  /// With the whole of the question that it answers.
  std::vector<double> asked;
};

template <class MatchesOf>
Spread spread_over(const Candidate& candidate, MatchesOf matches_of) {
  Spread spread;
  for (const auto& [key, share] : candidate.contributors) {
    const auto& matches = matches_of(key);
    keep_higher(spread.nearby, matches, share);
    if (share == 1) {
      keep_higher(spread.own, matches);
    }
  }
  spread.asked = spread.own;
  if (candidate.question) {
    keep_higher(spread.asked, matches_of(*candidate.question));
  }
  return spread;
}

/// The four signals of one way of matching.
struct Family {
  RankSignal own;
  RankSignal nearby;
  RankSignal asked;
  RankSignal in_task;
};

/// With a `full_match`, the unit is between that and the best match, so that the signals of an easy query and
/// a hard one are alike in size.
template <class MatchesOf>
void add_family(std::vector<Candidate>& candidates, Family family, std::optional<double> full_match,
                MatchesOf matches_of) {
  double best = 0;
  std::map<std::string_view, double> best_in_task;
  for (Candidate& candidate : candidates) {
    const Spread spread = spread_over(candidate, matches_of);
    Signals& signals = candidate.signals;
    signals[family.own] = sum(spread.own);
    signals[family.nearby] = sum(spread.nearby);
    signals[family.asked] = sum(spread.asked) - sum(spread.own);
    best = std::max(best, signals[family.own]);
    best_in_task[candidate.task_id] = std::max(best_in_task[candidate.task_id], signals[family.nearby]);
  }
  const double unit = full_match && best > 0 ? std::sqrt(best * *full_match) : 1;
  for (Candidate& candidate : candidates) {
    Signals& signals = candidate.signals;
    signals[family.in_task] =
        candidate.task_id.empty() ? signals[family.nearby] : best_in_task[candidate.task_id];
    for (const RankSignal signal : {family.own, family.nearby, family.asked, family.in_task}) {
      signals[signal] /= unit;
    }
  }
}

}  // namespace

Ranker::Ranker(const Evidence& evidence, Meaning* meaning, const RankingWeights& weights, SearchMode mode,
               std::int64_t all_items)
    : evidence_(evidence), meaning_(meaning), weights_(weights), mode_(mode), all_items_(all_items) {
  if (meaning_ != nullptr) {
    for (const QueryWord& word : meaning_->words()) {
      word_worths_.push_back(worth_of(word.text, evidence_));
    }
  }
}

void Ranker::offer_matches(std::size_t wanted, const std::function<bool(ItemKey)>& take) const {
  const std::size_t count = std::max(wanted, std::min<std::size_t>(wanted * 8, 80));
  std::set<ItemKey> taken;
  const auto take_once = [&](ItemKey key) {
    return taken.contains(key) || (take(key) && taken.insert(key).second);
  };
  take_best(evidence_.candidates(), count, take_once);
  if (meaning_ != nullptr) {
    take_best(meaning_->nearest(), std::max(wanted, count / 2), take_once);
  }
}

std::vector<Candidate> Ranker::shortlist(std::vector<Candidate> candidates) {
  const Scores none;
  const Scores& nearest = meaning_ != nullptr ? meaning_->nearest() : none;
  const double closest = nearest.empty() ? 1 : std::ranges::max(nearest, {}, &Scored::score).score;
  const double meaning_worth = rough_meaning_share * evidence_.good_match() / closest;
  for (Candidate& candidate : candidates) {
    const Spread by_keyword = spread_over(candidate, std::bind_front(&Ranker::keyword_matches, this));
    const Spread by_meaning =
        spread_over(candidate, [&](ItemKey key) { return Matches{score_in(nearest, key)}; });
    const double boost =
        1 + rough_speaker_boost * (candidate.signals[speaker] + candidate.signals[implied_speaker]);
    candidate.score = boost * evidence_.dated(candidate.key, sum(by_keyword.nearby) +
                                                                 meaning_worth * sum(by_meaning.nearby));
  }
  std::erase_if(candidates, [](const Candidate& candidate) { return candidate.score == 0; });
  if (candidates.size() > shortlist_size) {
    const auto rest =
        candidates.begin() + static_cast<std::ptrdiff_t>(nearest.empty() ? 0 : shortlisted_by_meaning);
    std::ranges::partial_sort(candidates, rest, std::greater(),
                              [&](const Candidate& candidate) { return score_in(nearest, candidate.key); });
    std::nth_element(rest, candidates.begin() + shortlist_size, candidates.end(), is_better);
    candidates.erase(candidates.begin() + shortlist_size, candidates.end());
  }
  return candidates;
}

std::vector<Candidate> Ranker::rank(std::vector<Candidate> candidates) {
  add_match_signals(candidates);
  // The chance matches of the stores add up, so a small store beside a large one counts as in between.
  const double size = std::min(std::sqrt(evidence_.items() * all_items_), max_store_size);
  for (Candidate& candidate : candidates) {
    describe_keywords(candidate);
    describe_meaning(candidate);
    candidate.signals[store_size] = std::log(1 + size / min_store_size);
    candidate.signals[store_similarity] = meaning_ != nullptr ? meaning_->store_similarity() : 0;
    candidate.signals[about_new_user] =
        candidate.signals[implied_speaker] * std::max(1 - size / new_store_size, 0.0);
    candidate.signals[constant] = 1;
  }
  if (mode_ == SearchMode::vector) {
    for (Candidate& candidate : candidates) {
      candidate.score = candidate.why.similarity.value_or(0);
    }
    std::ranges::sort(candidates, is_better);
    return candidates;
  }
  add_scores(candidates);
  std::ranges::sort(candidates, is_better);
  keep_places_for_requests(candidates);
  return candidates;
}

const Ranker::Matches& Ranker::keyword_matches(ItemKey key) {
  const auto [entry, is_new] = keyword_matches_.try_emplace(key);
  if (is_new && score_in(evidence_.sums(), key) > 0) {
    for (const Evidence::Keyword& keyword : evidence_.keywords()) {
      entry->second.push_back(score_in(keyword.scores, key));
    }
  }
  return entry->second;
}

const Ranker::Matches& Ranker::word_matches(ItemKey key) {
  const auto [entry, is_new] = word_matches_.try_emplace(key);
  if (const MeaningMatch* match = is_new ? meaning_of(key) : nullptr) {
    Matches& matches = entry->second = meaning_->word_matches(*match);
    std::ranges::transform(matches, word_worths_, matches.begin(), std::multiplies());
  }
  return entry->second;
}

const MeaningMatch* Ranker::meaning_of(ItemKey key) {
  return meaning_ != nullptr ? meaning_->match(key) : nullptr;
}

void Ranker::add_match_signals(std::vector<Candidate>& candidates) {
  add_family(candidates, {keywords, keywords_nearby, keywords_asked, keywords_in_task},
             evidence_.full_match(), std::bind_front(&Ranker::keyword_matches, this));
  add_family(candidates, {words, words_nearby, words_asked, words_in_task}, sum(word_worths_),
             std::bind_front(&Ranker::word_matches, this));
  add_family(candidates, {similarity, similarity_nearby, similarity_asked, similarity_in_task}, std::nullopt,
             [this](ItemKey key) {
               const MeaningMatch* match = meaning_of(key);
               return match != nullptr ? Matches{match->similarity} : Matches();
             });
}

void Ranker::describe_keywords(Candidate& candidate) {
  const Spread spread = spread_over(candidate, std::bind_front(&Ranker::keyword_matches, this));
  Reasons& why = candidate.why;
  Signals& signals = candidate.signals;
  for (std::size_t part = 0; part < spread.nearby.size(); ++part) {
    const Evidence::Keyword& keyword = evidence_.keywords()[part];
    const double own = spread.own.empty() ? 0 : spread.own[part];
    const double share = keyword.worth / evidence_.full_match();
    why.neighbour = why.neighbour || spread.nearby[part] > own;
    why.coverage += spread.nearby[part] > 0 ? share : 0;
    if (own > 0) {
      why.words.push_back(keyword.word);
      signals[keyword_share] += share;
    }
  }
  signals[best_keyword] = highest(spread.own) / evidence_.rarity(1);
  signals[all_keywords] = !why.words.empty() && why.words.size() == evidence_.keywords().size() ? 1 : 0;
  why.speaker = signals[speaker] + signals[implied_speaker] > 0;
  why.date = signals[date] + signals[week_after] > 0;
}

void Ranker::describe_meaning(Candidate& candidate) {
  for (const auto& [key, share] : candidate.contributors) {
    const MeaningMatch* match = share == 1 ? meaning_of(key) : nullptr;
    if (match != nullptr && (!candidate.meaning || candidate.meaning->similarity < match->similarity)) {
      candidate.meaning = *match;
      candidate.why.similarity = match->cosine;
      candidate.signals[best_word] =
          word_worths_.empty() ? 0 : highest(word_matches(key)) / highest(word_worths_);
    }
  }
}

/// Scores by keyword and by meaning are not alike in size. So an item that still waits for its vector takes
/// the place that its keywords give it, and if many do, keywords order all.
void Ranker::add_scores(std::vector<Candidate>& candidates) const {
  constexpr std::ptrdiff_t best_few = 10;
  constexpr std::ptrdiff_t max_waiting = 2;
  const Weights& with_meaning = word_worths_.empty() ? weights_.vectors : weights_.word_vectors;
  std::vector<double> scores_with_meaning;
  for (Candidate& candidate : candidates) {
    const Signals& signals = candidate.signals;
    const Weights& weights = candidate.meaning ? with_meaning : weights_.keywords;
    candidate.why.relevance = 1 / (1 + std::exp(-signals.weighed_by(weights.relevance)));
    candidate.request_score = signals.weighed_by(weights.request);
    candidate.score = signals.weighed_by(weights_.keywords.score);
    if (candidate.meaning) {
      scores_with_meaning.push_back(signals.weighed_by(weights.score));
    }
  }
  std::ranges::sort(candidates, is_better);
  const auto waiting =
      std::count_if(candidates.begin(), candidates.begin() + std::min(best_few, std::ssize(candidates)),
                    [](const Candidate& candidate) { return !candidate.meaning; });
  if (waiting > max_waiting || scores_with_meaning.empty()) {
    return;
  }
  std::ranges::sort(scores_with_meaning, std::greater());
  for (std::size_t place = 0; place < candidates.size(); ++place) {
    Candidate& candidate = candidates[place];
    candidate.score = candidate.meaning
                          ? candidate.signals.weighed_by(with_meaning.score)
                          : scores_with_meaning[std::min(place, scores_with_meaning.size() - 1)];
  }
}

}  // namespace engine::memory
