#include "memory/search/kept_places.hpp"

#include <algorithm>
#include <array>

namespace engine::memory {
namespace {

/// The best hit for a request comes no later than the first of these places, counted from 0, and so on. A
/// search for ten hits gives up one place, and a turn's thirty give up a third.
constexpr auto kept_places = std::to_array<std::ptrdiff_t>({4, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30});
constexpr double min_relevance = 0.05;
/// If no hit has this share of the keywords, meaning decides the first place.
constexpr double good_keyword_share = 1.0 / 3;

}  // namespace

void keep_places_for_requests(std::vector<Candidate>& ranked) {
  const bool has_meaning =
      std::ranges::any_of(ranked, [](const Candidate& hit) { return hit.meaning.has_value(); });
  Scores best;
  bool meaning_leads = has_meaning;
  for (const Candidate& hit : ranked) {
    // Request scores with and without a vector cannot be compared.
    if (has_meaning ? hit.meaning && hit.why.relevance >= min_relevance : !hit.why.words.empty()) {
      best.push_back({hit.key, hit.request_score});
    }
    meaning_leads = meaning_leads && hit.signals[RankSignal::keyword_share] < good_keyword_share;
  }
  std::ranges::sort(best, std::greater(), [](const Scored& hit) { return std::pair(hit.score, hit.key); });
  for (std::size_t index = 0; index < std::min(best.size(), kept_places.size()); ++index) {
    const std::ptrdiff_t place = index == 0 && meaning_leads ? 0 : kept_places.at(index);
    const auto hit = std::ranges::find(ranked, best[index].key, &Candidate::key);
    if (hit - ranked.begin() > place) {
      hit->score = ranked[place].score;
      std::rotate(ranked.begin() + place, hit, hit + 1);
    }
  }
}

}  // namespace engine::memory
