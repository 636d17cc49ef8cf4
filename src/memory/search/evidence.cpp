#include "memory/search/evidence.hpp"

#include <algorithm>
#include <cmath>

namespace engine::memory {
namespace {

constexpr double saturation = 1.2;
constexpr double length_penalty = 0.5;
constexpr double near_word_weight = 0.75;
/// A store may be all about one thing, so a word that every item holds still counts.
constexpr double min_rarity = 0.4;
constexpr double days_after_weight = 0.5;

template <class Combine>
Scores merged(const Scores& left, const Scores& right, Combine combine) {
  Scores all;
  all.reserve(left.size() + right.size());
  auto next = right.begin();
  for (const Scored& item : left) {
    for (; next != right.end() && next->key < item.key; ++next) {
      all.push_back(*next);
    }
    const bool in_both = next != right.end() && next->key == item.key;
    all.push_back({item.key, in_both ? combine(item.score, (next++)->score) : item.score});
  }
  all.insert(all.end(), next, right.end());
  return all;
}

Scores flat_scores(std::span<const Posting> postings, double score) {
  Scores scores;
  for (const Posting& posting : postings) {
    scores.push_back({posting.key, score});
  }
  return scores;
}

}  // namespace

double score_in(const Scores& scores, ItemKey key) {
  const auto found = std::ranges::lower_bound(scores, key, {}, &Scored::key);
  return found != scores.end() && found->key == key ? found->score : 0;
}

Scores sum_of(const Scores& left, const Scores& right) {
  return merged(left, right, std::plus());
}

void Evidence::add_word(const Term& term, std::span<const Posting> exact, std::span<const Posting> near) {
  const double worth = term.weight * rarity(exact.size());
  const double near_worth = near_word_weight * std::min(worth, term.weight * rarity(near.size()));
  keywords_.push_back(
      {term.word, worth, merged(bm25(exact, worth), bm25(near, near_worth), std::ranges::max)});
  sums_ = sum_of(sums_, keywords_.back().scores);
  full_match_ += worth;
}

void Evidence::add_date(std::span<const Posting> on, std::span<const Posting> after) {
  dates_ = merged(flat_scores(on, 1), flat_scores(after, days_after_weight), std::ranges::max);
}

double Evidence::good_match() const {
  return sums_.empty() ? 1 : std::sqrt(std::ranges::max(sums_, {}, &Scored::score).score * full_match_);
}

Scores Evidence::candidates() const {
  if (dates_.empty()) {
    return sums_;
  }
  Scores days = dates_;
  for (Scored& item : days) {
    item.score = 0;
  }
  Scores all = sum_of(sums_, days);
  for (Scored& item : all) {
    item.score = dated(item.key, item.score);
  }
  return all;
}

/// The date counts as a word would, and then doubles the whole.
double Evidence::dated(ItemKey key, double score) const {
  const double match = score_in(dates_, key);
  return (score + match * rarity(dates_.size())) * (1 + match);
}

double Evidence::rarity(std::size_t items) const {
  const auto holders = static_cast<double>(std::max<std::size_t>(items, 1));
  const auto all = std::max(static_cast<double>(totals_.items), holders);
  return std::max(std::log(1 + (all - holders + 0.5) / (holders + 0.5)), min_rarity);
}

Scores Evidence::bm25(std::span<const Posting> postings, double weight) const {
  const double mean_length = static_cast<double>(totals_.words + 1) / static_cast<double>(totals_.items + 1);
  Scores scores;
  scores.reserve(postings.size());
  for (const auto& [key, occurrences, length] : postings) {
    const double damping = saturation * (1 - length_penalty + length_penalty * length / mean_length);
    scores.push_back({key, weight * occurrences * (saturation + 1) / (occurrences + damping)});
  }
  return scores;
}

}  // namespace engine::memory
