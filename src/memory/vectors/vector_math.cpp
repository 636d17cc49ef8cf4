#include "memory/vectors/vector_math.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

namespace engine::memory {

brain::Blob bytes_of(const Vector& vector) {
  return {{reinterpret_cast<const char*>(vector.data()), vector.size() * sizeof(float)}};
}

Vector vector_from(std::string_view bytes) {
  Vector vector(bytes.size() / sizeof(float));
  if (!vector.empty()) {
    std::memcpy(vector.data(), bytes.data(), vector.size() * sizeof(float));
  }
  return vector;
}

std::string signs_of(const Vector& vector) {
  std::string signs((vector.size() + 63) / 64 * 8, '\0');
  for (std::size_t index = 0; index < vector.size(); ++index) {
    signs[index / 8] = static_cast<char>(signs[index / 8] | (vector[index] > 0 ? 1 << (index % 8) : 0));
  }
  return signs;
}

int differing_bits(std::string_view signs, std::string_view others) {
  const std::size_t size = signs.size();
  int fewest = static_cast<int>(size * 8);
  for (; size > 0 && others.size() >= size; others.remove_prefix(size)) {
    int count = 0;
    for (std::size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
      std::uint64_t left = 0;
      std::uint64_t right = 0;
      std::memcpy(&left, signs.data() + at, sizeof left);
      std::memcpy(&right, others.data() + at, sizeof right);
      count += std::popcount(left ^ right);
    }
    fewest = std::min(fewest, count);
  }
  return fewest;
}

double dot(const Vector& left, const Vector& right) {
  return std::transform_reduce(left.data(), left.data() + left.size(), right.data(), 0.0F);
}

double length_of(const Vector& vector) {
  return std::max(std::sqrt(dot(vector, vector)), 1e-3);
}

Vector difference(const Vector& left, const Vector& right) {
  Vector result(left.size());
  std::transform(left.data(), left.data() + left.size(), right.data(), result.data(), std::minus());
  return result;
}

Vector mean_of(std::span<const Vector> vectors, std::size_t width, std::size_t count) {
  Vector mean(width);
  for (const Vector& vector : vectors) {
    std::transform(mean.data(), mean.data() + width, vector.data(), mean.data(), std::plus());
  }
  for (float& number : mean) {
    number /= static_cast<float>(count);
  }
  return mean;
}

double spread_of(std::span<const Vector> vectors) {
  if (vectors.size() < 2) {
    return 0;
  }
  const Vector mean = mean_of(vectors, vectors.front().size(), vectors.size());
  std::vector<Vector> centred;
  std::vector<double> lengths;
  double squares = 0;
  for (const Vector& vector : vectors) {
    Vector next = difference(vector, mean);
    const double length = length_of(next);
    for (std::size_t earlier = 0; earlier < centred.size(); ++earlier) {
      squares += std::pow(dot(next, centred[earlier]) / length / lengths[earlier], 2);
    }
    centred.push_back(std::move(next));
    lengths.push_back(length);
  }
  return std::sqrt(squares * 2 / static_cast<double>(vectors.size() * (vectors.size() - 1)));
}

}  // namespace engine::memory
