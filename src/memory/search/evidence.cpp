#include "memory/search/evidence.hpp"

#include <algorithm>
#include <cmath>

namespace engine::memory {
namespace {

constexpr double saturation = 1.2;
constexpr double length_penalty = 0.5;
constexpr double near_word_weight = 0.75;
constexpr double meaning_weight = 0.5;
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

double best_of(const Scores& scores) {
  return scores.empty() ? 0 : std::ranges::max(scores, {}, &Scored::score).score;
}

}  // namespace

double score_in(const Scores& scores, ItemKey key) {
  const auto found = std::ranges::lower_bound(scores, key, {}, &Scored::key);
  return found != scores.end() && found->key == key ? found->score : 0;
}

double unrelated_level(const Scores& closest, std::size_t count) {
  return closest.size() < count ? 0 : std::max(closest.back().score - 1e-6, 0.0);
}

void Evidence::add_word(const Term& term, std::span<const Posting> exact, std::span<const Posting> near) {
  const double worth = term.weight * rarity(exact.size());
  const double near_worth = near_word_weight * std::min(worth, term.weight * rarity(near.size()));
  parts_.push_back({term.word, worth, merged(bm25(exact, worth), bm25(near, near_worth), std::ranges::max)});
  full_match_ += worth;
}

void Evidence::add_meaning(Scores closest, double floor) {
  std::erase_if(closest, [floor](const Scored& item) { return item.score <= floor; });
  std::ranges::sort(closest, {}, &Scored::key);
  similarities_ = closest;
  // The closest item gets half of a good keyword match. Where the words found little, that is more than they
  // did.
  const double best_words = best_of(summed());
  const double good_match = best_words > 0 ? std::sqrt(best_words * full_match_) : 1;
  const double range = best_of(closest) - floor;
  for (Scored& item : closest) {
    item.score = meaning_weight * good_match * (item.score - floor) / range;
  }
  parts_.push_back({"", 0, std::move(closest)});
}

void Evidence::add_date(std::span<const Posting> on, std::span<const Posting> after) {
  date_ = merged(flat_scores(on, 1), flat_scores(after, days_after_weight), std::ranges::max);
}

Scores Evidence::candidates() const {
  Scores days = date_;
  for (Scored& item : days) {
    item.score = 0;
  }
  Scores all = merged(summed(), days, std::plus());
  if (!date_.empty()) {
    for (Scored& item : all) {
      item.score = dated(item.key, item.score);
    }
  }
  return all;
}

Rating Evidence::rate(std::span<const Contributor> contributors) const {
  Rating rating;
  for (const QueryPart& part : parts_) {
    double own = 0;
    double best = 0;
    for (const Contributor& contributor : contributors) {
      const double score = contributor.share * score_in(part.scores, contributor.key);
      own = contributor.share == 1 ? std::max(own, score) : own;
      best = std::max(best, score);
    }
    rating.score += best;
    rating.why.neighbour = rating.why.neighbour || best > own;
    if (best > 0 && !part.word.empty()) {
      rating.why.coverage += part.rarity / full_match_;
    }
    if (own > 0 && !part.word.empty()) {
      rating.why.words.push_back(part.word);
    }
  }
  for (const Contributor& contributor : contributors) {
    if (const double cosine = score_in(similarities_, contributor.key);
        cosine > 0 && contributor.share == 1) {
      rating.why.similarity = std::max(rating.why.similarity.value_or(0), cosine);
    }
  }
  return rating;
}

/// The date counts as a word would, and then doubles the whole.
double Evidence::dated(ItemKey key, double score) const {
  const double match = score_in(date_, key);
  return (score + match * rarity(date_.size())) * (1 + match);
}

double Evidence::rarity(std::size_t items) const {
  const auto holders = static_cast<double>(std::max<std::size_t>(items, 1));
  const auto all = std::max(static_cast<double>(totals_.items), holders);
  return std::log(1 + (all - holders + 0.5) / (holders + 0.5));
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

Scores Evidence::summed() const {
  Scores sum;
  for (const QueryPart& part : parts_) {
    sum = merged(sum, part.scores, std::plus());
  }
  return sum;
}

}  // namespace engine::memory
