#include "security/scan/known_values.hpp"

#include <algorithm>
#include <span>

#include "security/scan/folded_text.hpp"

namespace engine::security::scan {
namespace {

/// So many of a value's first bytes can be told from where a stream pauses.
constexpr std::size_t telling_bytes = 3;

/// If a stream went on at the first wrong byte, its reader could have the model repeat guesses, and so learn
/// a value byte by byte. It therefore waits for the rest of the word, whether that is right or wrong.
void wait_for_word(Probe& probe, std::size_t matched) {
  constexpr std::size_t too_many_to_guess = 32;
  const auto is_not_space = [](char c) { return static_cast<unsigned char>(c) > ' '; };
  if (matched == telling_bytes || (matched > telling_bytes && !is_not_space(probe.peek(matched - 1)))) {
    probe.run(matched, is_not_space, too_many_to_guess);
  }
}

bool counts_here(const KnownValue& value, Probe& probe, bool at_word_start) {
  const std::size_t size = value.text.size();
  return probe.behind().ends_with(value.label) && (size >= KnownValues::min_length_inside_word ||
                                                   (at_word_start && !is_alphanumeric(probe.peek(size))));
}

}  // namespace

KnownValues::KnownValues(std::vector<KnownValue> values) : values_(std::move(values)) {
  for (KnownValue& value : values_) {
    value.text = fold(value.text);
    value.label = fold(value.label);
  }
  // A probe reads NUL past the end of the text, so no value may hold one.
  std::erase_if(values_,
                [](const KnownValue& value) { return value.text.empty() || value.text.contains('\0'); });
  std::ranges::sort(values_);
  const auto repeated = std::ranges::unique(values_);
  values_.erase(repeated.begin(), repeated.end());
  for (const KnownValue& value : values_) {
    first_bytes_[static_cast<unsigned char>(value.text.front())] = true;
  }
}

std::optional<Finding> KnownValues::find(Probe& probe, bool at_word_start) const {
  if (!any_starts_with(probe.peek(0))) {
    return std::nullopt;
  }
  std::optional<Finding> longest;
  // The candidates are those that agree with the first `size` bytes. The ones that end there sort first.
  std::span<const KnownValue> candidates = values_;
  for (std::size_t size = 0; !candidates.empty();) {
    if (const KnownValue& first = candidates.front(); first.text.size() == size) {
      if (counts_here(first, probe, at_word_start)) {
        longest = Finding{first.kind, {.size = size}};
      }
      candidates = candidates.subspan(1);
      continue;
    }
    wait_for_word(probe, size);
    const auto next_byte = [size](const KnownValue& value) {
      return static_cast<unsigned char>(value.text[size]);
    };
    candidates =
        std::ranges::equal_range(candidates, static_cast<unsigned char>(probe.peek(size)), {}, next_byte);
    ++size;
  }
  return longest;
}

}  // namespace engine::security::scan
