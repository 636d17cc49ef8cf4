#include "file_search/ranking.hpp"

#include <algorithm>

#include "file_search/passage_vectors.hpp"
#include "permissions/shell/restricted_paths.hpp"

namespace engine::file_search {
namespace {

constexpr std::size_t closest_passages = 100;
constexpr std::size_t max_passages_per_file = 3;
/// A further passage is shown if it scores at least this share of its file's best.
constexpr double min_share_of_best = 0.6;

/// The files of one search, by their ids. Rarity is measured among these alone.
class Corpus {
 public:
  explicit Corpus(std::span<const SurveyedFile> files) {
    for (const SurveyedFile& file : files) {
      if (file.entry.passages > 0) {
        by_id_.emplace_back(file.entry.id, file.path);
        totals.items += file.entry.passages;
        totals.words += file.entry.words;
      }
    }
    std::ranges::sort(by_id_, {}, &Member::first);
  }

  /// Empty if the passage is of none of the files.
  [[nodiscard]] std::string_view path_of(memory::ItemKey key) const {
    const auto found = std::ranges::lower_bound(by_id_, key / keys_per_file, {}, &Member::first);
    return found != by_id_.end() && found->first == key / keys_per_file ? found->second : "";
  }

  /// Both lists are in order, so one pass is enough.
  [[nodiscard]] std::vector<memory::Posting> own_part_of(std::span<const memory::Posting> postings) const {
    std::vector<memory::Posting> own;
    auto member = by_id_.begin();
    for (const memory::Posting& posting : postings) {
      const std::int64_t id = posting.key / keys_per_file;
      member = std::find_if(member, by_id_.end(), [id](const Member& each) { return each.first >= id; });
      if (member != by_id_.end() && member->first == id) {
        own.push_back(posting);
      }
    }
    return own;
  }

  memory::KeywordTotals totals;

 private:
  using Member = std::pair<std::int64_t, std::string_view>;

  std::vector<Member> by_id_;
};

/// Turns cosines, highest first, into scores in the order of their keys. The closest gets half of
/// `good_match`. Models differ in what a cosine means, so the last of a full list is taken as unrelated.
memory::Scores meaning_scores(memory::Scores closest, double good_match) {
  const double floor = closest.size() < closest_passages ? 0 : std::max(closest.back().score - 1e-6, 0.0);
  std::erase_if(closest, [floor](const memory::Scored& passage) { return passage.score <= floor; });
  const double range = closest.empty() ? 1 : closest.front().score - floor;
  for (memory::Scored& passage : closest) {
    passage.score = good_match / 2 * (passage.score - floor) / range;
  }
  std::ranges::sort(closest, {}, &memory::Scored::key);
  return closest;
}

/// In the order of their keys.
memory::Scores score_passages(Index& index, const Corpus& corpus, const Query& query) {
  const auto postings_of = [&](std::string_view expression) {
    return expression.empty() ? std::vector<memory::Posting>()
                              : corpus.own_part_of(index.postings(expression));
  };
  memory::Evidence evidence(corpus.totals);
  for (const memory::Term& term : memory::word_terms(with_name_parts(query.text))) {
    evidence.add_word(term, postings_of(term.exact), postings_of(term.near));
  }
  if (query.meaning.empty()) {
    return evidence.sums();
  }
  memory::Scores closest = find_closest(index, query.meaning, closest_passages,
                                        [&](memory::ItemKey key) { return !corpus.path_of(key).empty(); });
  return memory::sum_of(evidence.sums(), meaning_scores(std::move(closest), evidence.good_match()));
}

bool is_better(const memory::Scored& left, const memory::Scored& right) {
  return left.score != right.score ? left.score > right.score : left.key < right.key;
}

memory::Scores best_of_each_file(const memory::Scores& passages) {
  memory::Scores best;
  for (const memory::Scored& passage : passages) {
    if (best.empty() || best.back().key / keys_per_file != passage.key / keys_per_file) {
      best.push_back(passage);
    } else if (is_better(passage, best.back())) {
      best.back() = passage;
    }
  }
  return best;
}

std::vector<Passage> passages_beside(Index& index, const memory::Scores& scores, const memory::Scored& best) {
  const auto file_of = [](const memory::Scored& passage) { return passage.key / keys_per_file; };
  const auto in_file = std::ranges::equal_range(scores, file_of(best), {}, file_of);
  memory::Scores own(in_file.begin(), in_file.end());
  std::ranges::sort(own, is_better);
  std::vector<Passage> passages;
  for (const memory::Scored& passage : own) {
    if (passages.size() < max_passages_per_file && passage.score >= min_share_of_best * best.score) {
      passages.push_back(index.passage(passage.key));
    }
  }
  return passages;
}

}  // namespace

std::vector<FileHit> rank(Index& index, std::span<const SurveyedFile> files, const Query& query) {
  const Corpus corpus(files);
  const memory::Scores scores = score_passages(index, corpus, query);
  memory::Scores best = best_of_each_file(scores);
  const auto end = best.begin() + static_cast<std::ptrdiff_t>(std::min(query.limit, best.size()));
  std::ranges::partial_sort(best, end, is_better);
  std::vector<FileHit> hits;
  for (const memory::Scored& passage : std::span(best.begin(), end)) {
    // An earlier release, which restricted fewer names, may have indexed it.
    if (const fs::path path = corpus.path_of(passage.key);
        !permissions::why_restricted(path, permissions::PathAccess::read)) {
      hits.push_back({path, passages_beside(index, scores, passage)});
    }
  }
  return hits;
}

}  // namespace engine::file_search
