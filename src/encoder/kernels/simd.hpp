#pragma once

// All that differs between instruction sets, for kernels.cpp alone. The rest is Clang's portable vectors.

#include <cstddef>
#include <cstdint>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace engine::encoder {

// A register holds `lanes` floats. A tile's sums take `tile_rows` times `tile_vectors` of the registers.
#if defined(__AVX512VNNI__)
constexpr std::size_t lanes = 16;
constexpr std::size_t tile_rows = 8;
constexpr std::size_t tile_vectors = 3;
#elif defined(__AVX2__)
constexpr std::size_t lanes = 8;
constexpr std::size_t tile_rows = 5;
constexpr std::size_t tile_vectors = 2;
#else
constexpr std::size_t lanes = 4;
constexpr std::size_t tile_rows = 2;
constexpr std::size_t tile_vectors = 4;
#endif

using Floats = float __attribute__((ext_vector_type(lanes)));
using Integers = std::int32_t __attribute__((ext_vector_type(lanes)));
/// Two numbers for each lane.
using Pairs = std::int16_t __attribute__((ext_vector_type(2 * lanes)));
using BytePairs = std::int8_t __attribute__((ext_vector_type(2 * lanes)));

static inline Floats load(const float* from) {
  Floats numbers;
  __builtin_memcpy(&numbers, from, sizeof numbers);
  return numbers;
}

static inline void store(float* to, Floats numbers) {
  __builtin_memcpy(to, &numbers, sizeof numbers);
}

static inline Pairs load_weights(const std::int8_t* from) {
  BytePairs bytes;
  __builtin_memcpy(&bytes, from, sizeof bytes);
  return __builtin_convertvector(bytes, Pairs);
}

static inline Pairs repeat_pair(const std::int16_t* from) {
  std::int32_t pair = 0;
  __builtin_memcpy(&pair, from, sizeof pair);
  return __builtin_bit_cast(Pairs, Integers(pair));
}

#ifdef __x86_64__

/// One instruction multiplies two pairs and adds the products, so a lane has one sum.
using Sums = Integers;

static inline Sums add_products(Sums sums, Pairs left, Pairs right) {
#if defined(__AVX512VNNI__)
  return Sums(_mm512_dpwssd_epi32(__m512i(sums), __m512i(left), __m512i(right)));
#elif defined(__AVX2__)
  return sums + Sums(_mm256_madd_epi16(__m256i(left), __m256i(right)));
#else
  return sums + Sums(_mm_madd_epi16(__m128i(left), __m128i(right)));
#endif
}

static inline Floats totals(Sums sums) {
  return __builtin_convertvector(sums, Floats);
}

#else

/// NEON keeps a pair's products apart, so a lane has two sums until the end.
using Sums = std::int32_t __attribute__((ext_vector_type(2 * lanes)));

static inline Sums add_products(Sums sums, Pairs left, Pairs right) {
  return sums + (__builtin_convertvector(left, Sums) * __builtin_convertvector(right, Sums));
}

static inline Floats totals(Sums sums) {
  return __builtin_convertvector(sums.even + sums.odd, Floats);
}

#endif

}  // namespace engine::encoder
