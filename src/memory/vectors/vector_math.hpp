#pragma once

// Vectors as bytes and as sign bits, and their arithmetic.

#include <span>
#include <string>
#include <string_view>

#include "brain/database.hpp"
#include "memory/vectors/embedding_wire.hpp"

namespace engine::memory {

brain::Blob bytes_of(const Vector& vector);
Vector vector_from(std::string_view bytes);

/// A bit for each dimension, padded to whole machine words, which are the fastest to compare.
std::string signs_of(const Vector& vector);
/// `signs` has the signs of one vector, and `others` those of any number. Returns in how many bits the
/// closest of them differs, or `signs.size() * 8` if there is none.
int differing_bits(std::string_view signs, std::string_view others);

/// It is never 0, so that it can be divided by.
double length_of(const Vector& vector);

// In these three, all vectors have the same width.
double dot(const Vector& left, const Vector& right);
Vector difference(const Vector& left, const Vector& right);
/// The sum of the vectors, divided by `count`.
Vector mean_of(std::span<const Vector> vectors, std::size_t width, std::size_t count);

/// The root mean square of the cosines among the vectors, once their mean is subtracted.
double spread_of(std::span<const Vector> vectors);

}  // namespace engine::memory
