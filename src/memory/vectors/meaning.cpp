#include "memory/vectors/meaning.hpp"

#include <algorithm>
#include <cmath>

#include "memory/vectors/vector_math.hpp"

namespace engine::memory {
namespace {

constexpr std::size_t sample_size = 192;
/// Until an index has its references, the mean is drawn towards zero as if by this many of them.
constexpr std::size_t min_references = 32;
constexpr double usual_spread = 0.12;
/// Two texts say the same if their signs differ in less than this share of the dimensions.
constexpr double repetition_distance = 0.15;
/// Of a long item that only its keywords found, this many passages are compared.
constexpr std::size_t max_passages_compared = 8;

/// An estimate of the cosine of the word and the closest word of a passage.
double closest_word(const QueryWord& word, std::string_view word_signs) {
  const auto bits = static_cast<double>(word.signs.size() * 8);
  return std::max(1 - 2 * differing_bits(word.signs, word_signs) / bits, 0.0);
}

std::vector<Vector> take_vectors(std::vector<StoredEmbedding>& embeddings) {
  std::vector<Vector> vectors;
  vectors.reserve(embeddings.size());
  for (StoredEmbedding& embedding : embeddings) {
    vectors.push_back(std::move(embedding.vector));
  }
  return vectors;
}

/// A reply that is given again and again would become the mean, and make all else look alike.
std::vector<StoredEmbedding> without_repetitions(std::vector<StoredEmbedding> sample, const Vector& centre) {
  std::vector<StoredEmbedding> kept;
  std::string kept_signs;
  for (StoredEmbedding& embedding : sample) {
    const std::string signs = signs_of(difference(embedding.vector, centre));
    if (differing_bits(signs, kept_signs) >= repetition_distance * static_cast<double>(centre.size())) {
      kept_signs += signs;
      kept.push_back(std::move(embedding));
    }
  }
  return kept;
}

double median_match(const QueryWord& word, std::span<const StoredEmbedding> background) {
  std::vector<double> matches;
  for (const StoredEmbedding& embedding : background) {
    matches.push_back(closest_word(word, embedding.word_signs));
  }
  const auto middle = matches.begin() + std::ssize(matches) / 2;
  std::ranges::nth_element(matches, middle);
  return matches.empty() ? 0 : *middle;
}

}  // namespace

Meaning::Meaning(brain::Database& database, const QueryVector& vector, const MemoryQuery& query, Store store)
    : database_(database), vector_(vector), mean_(vector.vector.size()), centred_query_(vector.vector) {
  std::vector sections{section_of(store, "")};
  if (!query.scope.empty()) {
    sections.push_back(section_of(store, query.scope));
  }
  if (query.mode != SearchMode::vector) {
    learn_background(sections);
  }
  for (const Section section : sections) {
    visit_nearest(database_, vector_.index, section, centred_query_,
                  [this](const PassageVector& passage) { compare(passage); });
  }
  for (const auto& [key, found] : matches_) {
    if (found.similarity > 0) {
      nearest_.push_back({key, found.similarity});
    }
  }
}

const MeaningMatch* Meaning::match(ItemKey key) {
  if (!matches_.contains(key)) {
    visit_first_passages(database_, vector_.index, key, max_passages_compared,
                         [this](const PassageVector& passage) { compare(passage); });
  }
  const auto found = matches_.find(key);
  return found == matches_.end() ? nullptr : &found->second;
}

std::vector<double> Meaning::word_matches(const MeaningMatch& match) const {
  const std::string signs = words().empty() ? "" : word_signs_of(database_, match.passage_key);
  std::vector<double> matches;
  matches.reserve(typical_word_matches_.size());
  for (std::size_t index = 0; index < typical_word_matches_.size(); ++index) {
    matches.push_back(std::max(closest_word(words()[index], signs) - typical_word_matches_[index], 0.0));
  }
  return matches;
}

void Meaning::learn_background(std::span<const Section> sections) {
  const std::size_t width = vector_.vector.size();
  std::vector<StoredEmbedding> background = read_references(database_, vector_.index);
  std::vector<Vector> vectors = take_vectors(background);
  const std::size_t references = std::max(vectors.size(), min_references);
  const Vector prior = mean_of(vectors, width, references);
  std::vector<StoredEmbedding> sample =
      without_repetitions(read_sample(database_, vector_.index, sections, sample_size), prior);
  std::ranges::move(take_vectors(sample), std::back_inserter(vectors));
  mean_ = mean_of(vectors, width, references + sample.size());

  const double spread = vector_.spread > 0 ? vector_.spread : usual_spread;
  centred_query_ = difference(vector_.vector, mean_);
  scale_ = length_of(centred_query_) * spread;
  // A typical item is about as far from the prior as the query is.
  const Vector from_prior = difference(vector_.vector, prior);
  store_similarity_ = dot(from_prior, difference(mean_, prior)) / std::pow(length_of(from_prior), 2) / spread;

  std::ranges::move(sample, std::back_inserter(background));
  for (const QueryWord& word : words()) {
    typical_word_matches_.push_back(median_match(word, background));
  }
}

void Meaning::compare(const PassageVector& passage) {
  const Vector centred = difference(passage.vector, mean_);
  const double similarity = dot(centred, centred_query_) / length_of(centred) / scale_;
  const auto known = matches_.find(passage.item);
  if (known == matches_.end() || known->second.similarity < similarity) {
    matches_[passage.item] = {passage.key, passage.place, dot(passage.vector, vector_.vector), similarity};
  }
}

}  // namespace engine::memory
