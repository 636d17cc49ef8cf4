#include "memory/search/matching_passage.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "memory/search/english.hpp"
#include "memory/search/words.hpp"
#include "memory/vectors/passages.hpp"

namespace engine::memory {
namespace {

/// A passage that is this similar is worth as much as one with every keyword.
constexpr double full_similarity = 6;
constexpr std::size_t min_matching_letters = 4;
constexpr std::size_t max_ending_letters = 3;

struct Sought {
  std::vector<std::string_view> beginnings;
  double share;
};

/// The index does not say where a word is, or in which form. So this looks for its beginning.
Sought sought_for(const Evidence::Keyword& keyword, const Evidence& evidence) {
  Sought sought{forms_of(keyword.word), keyword.worth / evidence.full_match()};
  const auto letters = characters_of(keyword.word);
  if (letters.size() > min_matching_letters &&
      keyword.word.find_first_of("0123456789") == std::string::npos) {
    const std::size_t kept = std::max(min_matching_letters, letters.size() - max_ending_letters);
    sought.beginnings.emplace_back(letters.front().begin(), letters[kept].begin());
  }
  return sought;
}

/// In the form that keywords have.
std::string comparable(std::string_view passage) {
  if (std::ranges::all_of(passage, [](unsigned char byte) { return byte < 0x80; })) {
    return ascii_lower(passage);
  }
  std::string joined;
  for (const Word& word : words_of(passage)) {
    joined.append(word.text).append(" ");
  }
  return joined;
}

double share_in(std::string_view passage, const std::vector<Sought>& words) {
  const std::string text = words.empty() ? "" : comparable(passage);
  double share = 0;
  for (const Sought& word : words) {
    const auto is_in_text = [&](std::string_view beginning) { return text.contains(beginning); };
    share += std::ranges::any_of(word.beginnings, is_in_text) ? word.share : 0;
  }
  return share;
}

}  // namespace

std::optional<Passage> matching_passage(std::string_view text, const Candidate& hit,
                                        const Evidence& evidence) {
  if (text.size() <= max_passage_bytes) {
    return std::nullopt;
  }
  std::vector<Sought> words;
  for (const Evidence::Keyword& keyword : evidence.keywords()) {
    if (std::ranges::count(hit.why.words, keyword.word) > 0) {
      words.push_back(sought_for(keyword, evidence));
    }
  }
  Passage best;
  double best_score = -1;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::string_view passage = first_passage_of(text.substr(begin));
    const Passage place{begin, begin + passage.size()};
    const bool is_closest = hit.meaning && hit.meaning->place == place;
    const double score =
        share_in(passage, words) + (is_closest ? hit.signals[RankSignal::similarity] / full_similarity : 0);
    if (score > best_score) {
      best = place;
      best_score = score;
    }
    begin = place.end;
  }
  return best;
}

}  // namespace engine::memory
