#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "security/scan/probe.hpp"

namespace engine::security::scan {

/// A secret whose exact value is known.
struct KnownValue {
  std::string text;
  /// One of the constants in masks.hpp or formats.cpp.
  std::string_view kind;
  /// If set, the value counts only right after this text, since by itself it could be anything.
  std::string label;

  auto operator<=>(const KnownValue&) const = default;
};

/// A set of such secrets. The time of a search grows only with the logarithm of their number.
class KnownValues {
 public:
  /// A shorter value counts only as a whole word.
  static constexpr std::size_t min_length_inside_word = 12;

  KnownValues() = default;
  explicit KnownValues(std::vector<KnownValue> values);

  /// The values are folded and sorted.
  [[nodiscard]] const std::vector<KnownValue>& all() const { return values_; }
  [[nodiscard]] bool any_starts_with(char byte) const {
    return first_bytes_[static_cast<unsigned char>(byte)];
  }
  /// Finds the longest value that starts at the probe.
  std::optional<Finding> find(Probe& probe, bool at_word_start) const;

 private:
  std::vector<KnownValue> values_;
  std::array<bool, 256> first_bytes_{};
};

}  // namespace engine::security::scan
