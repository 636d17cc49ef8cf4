#include "memory/search/signals.hpp"

#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "base/embedded.hpp"

namespace engine::memory {
namespace {

constexpr double max_weight = 1000;

Result<Signals> weights_at(const json::object& file, std::string_view ranking, std::string_view purpose) {
  const json::object& given = object_at(object_at(file, ranking), purpose);
  if (given.empty()) {
    return fail(ErrorCode::validation_failed, fmt::format("`{}.{}` must hold weights", ranking, purpose));
  }
  Signals weights;
  for (const auto& member : given) {
    const std::string_view name = member.key();
    const auto signal = enum_named<RankSignal>(name);
    const auto weight = number_at(given, name);
    if (!signal || !weight || std::abs(*weight) > max_weight) {
      return fail(ErrorCode::validation_failed,
                  fmt::format("`{}.{}.{}` must be a signal with a weight of at most {}", ranking, purpose,
                              name, max_weight));
    }
    weights[*signal] = *weight;
  }
  return weights;
}

Result<Weights> ranking_at(const json::object& file, std::string_view ranking) {
  const Signals score = TRY(weights_at(file, ranking, "score"));
  const Signals request = TRY(weights_at(file, ranking, "request"));
  const Signals relevance = TRY(weights_at(file, ranking, "relevance"));
  return Weights{score, request, relevance};
}

}  // namespace

double Signals::weighed_by(const Signals& weights) const {
  return std::inner_product(numbers_.begin(), numbers_.end(), weights.numbers_.begin(), 0.0);
}

json::object Signals::to_json() const {
  json::object named;
  for (std::size_t index = 0; index < numbers_.size(); ++index) {
    if (numbers_[index] != 0) {
      named[name_of(static_cast<RankSignal>(index))] = numbers_[index];
    }
  }
  return named;
}

Result<RankingWeights> parse_weights(std::string_view text) {
  const json::value parsed = TRY(parse_json(text));
  const json::object& file = object_or_empty(parsed);
  RankingWeights weights;
  weights.keywords = TRY(ranking_at(file, "keywords"));
  weights.vectors = TRY(ranking_at(file, "vectors"));
  weights.word_vectors = TRY(ranking_at(file, "word_vectors"));
  return weights;
}

const RankingWeights& stock_weights() {
  static const RankingWeights weights = parse_weights(embedded_file("data/ranking.json")).value();
  return weights;
}

}  // namespace engine::memory
