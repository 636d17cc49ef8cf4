#include "sandbox/helper/nearest_match.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <set>
#include <vector>

#include "sandbox/helper/text_encoding.hpp"

namespace engine::sandbox::helper {
namespace {

constexpr double min_likeness = 0.4;
constexpr std::size_t max_quoted_bytes = 4000;
/// How much more of a long line is quoted on each side.
constexpr std::size_t max_margin_bytes = 200;
constexpr std::size_t max_named_characters = 6;

/// White space, quotes, dashes, accents and invisible characters are what a copy most often gets wrong.
bool is_easily_confused(char32_t character) {
  return character <= ' ' || character == '"' || character == '\'' || character == '-' || character == 0xA0 ||
         character == 0xAD || (character >= 0x0300 && character <= 0x036F) ||
         (character >= 0x2000 && character <= 0x206F) || character == 0x3000 || character == 0xFEFF;
}

/// Calls `visit` with the position and the size of every other character.
void for_each_distinct(std::string_view text, auto visit) {
  for (std::size_t at = 0; at < text.size();) {
    const Character next = first_character(text.substr(at));
    if (!is_easily_confused(next.value)) {
      visit(at, next.size);
    }
    at += next.size;
  }
}

std::string skeleton_of(std::string_view text) {
  std::string skeleton;
  for_each_distinct(text, [&](std::size_t at, std::size_t size) { skeleton += text.substr(at, size); });
  return skeleton;
}

struct Span {
  std::size_t start = 0;
  std::size_t end = 0;
};

/// The stretch of `text`, at most as long as `wanted`, that has the most n-grams in common with it.
std::optional<Span> likest_span(std::string_view text, std::string_view wanted) {
  const std::size_t gram = std::min<std::size_t>(wanted.size(), wanted.size() < 24 ? 2 : 4);
  if (gram == 0) {
    return std::nullopt;
  }
  // For each hash, how many more n-grams the stretch would need.
  std::vector<int> lacking(1U << 20U);
  const auto hash_at = [&](std::string_view source, std::size_t at) {
    std::uint32_t bytes = 0;
    for (const unsigned char byte : source.substr(at, gram)) {
      bytes = (bytes << 8U) | byte;
    }
    return (bytes * 2654435761U) >> 12U;
  };
  const std::size_t grams = wanted.size() - gram + 1;
  for (std::size_t at = 0; at < grams; ++at) {
    ++lacking[hash_at(wanted, at)];
  }
  const std::vector<int> in_wanted = lacking;
  int shared = 0;
  int best = 0;
  std::size_t best_end = 0;
  for (std::size_t at = 0; at + gram <= text.size(); ++at) {
    if (at >= grams && ++lacking[hash_at(text, at - grams)] > 0) {
      --shared;
    }
    if (lacking[hash_at(text, at)]-- > 0 && ++shared > best) {
      best = shared;
      best_end = at + gram;
    }
  }
  if (best < min_likeness * static_cast<double>(grams)) {
    return std::nullopt;
  }
  std::size_t start = best_end - std::min(best_end, wanted.size());
  while (in_wanted[hash_at(text, start)] == 0) {
    ++start;
  }
  return Span{start, best_end};
}

/// Where a span of the skeleton lies in the text.
Span place_in(std::string_view text, Span in_skeleton) {
  Span found;
  std::size_t passed = 0;
  for_each_distinct(text, [&](std::size_t at, std::size_t size) {
    found.start = passed <= in_skeleton.start ? at : found.start;
    found.end = passed < in_skeleton.end ? at + size : found.end;
    passed += size;
  });
  return found;
}

Span with_whole_lines(std::string_view text, Span span) {
  const std::size_t line_start = text.substr(0, span.start).rfind('\n') + 1;
  const std::size_t line_end = std::min(text.find('\n', span.end), text.size());
  return {std::max(line_start, span.start - std::min(span.start, max_margin_bytes)),
          std::min(line_end, span.end + max_margin_bytes)};
}

std::set<char32_t> unusual_characters(std::string_view text) {
  std::set<char32_t> found;
  while (!text.empty()) {
    const Character next = first_character(text);
    if (next.value > '~' || (next.value < ' ' && next.value != '\n')) {
      found.insert(next.value);
    }
    text.remove_prefix(next.size);
  }
  return found;
}

/// A sentence about the unusual characters that are in `text` and not in `other`, or nothing.
std::string only_in(std::string_view subject, std::string_view text, std::string_view other) {
  const std::set<char32_t> shared = unusual_characters(other);
  std::string names;
  std::size_t count = 0;
  for (const char32_t character : unusual_characters(text)) {
    if (!shared.contains(character) && ++count <= max_named_characters) {
      std::array<char, 16> name{};
      std::snprintf(name.data(), name.size(), "U+%04X", static_cast<unsigned>(character));
      names += (names.empty() ? "" : ", ") + std::string(character == '\t' ? "tabs" : name.data());
    }
  }
  return names.empty() ? "" : "Only " + std::string(subject) + " has " + names + ". ";
}

}  // namespace

std::optional<std::string> describe_nearest_match(std::string_view text, std::string_view wanted) {
  const std::string wanted_skeleton = skeleton_of(wanted);
  const auto likest = likest_span(skeleton_of(text), wanted_skeleton);
  if (!likest) {
    return std::nullopt;
  }
  const Span match = place_in(text, *likest);
  const Span lines = with_whole_lines(text, match);
  std::string_view quoted = text.substr(lines.start, lines.end - lines.start);

  std::string remarks;
  if (skeleton_of(quoted).contains(wanted_skeleton)) {
    remarks = "They differ only in white space, quotes, dashes or characters that do not show. ";
  }
  remarks += only_in("the file", quoted, wanted) + only_in("old_text", wanted, quoted);
  if (quoted.size() > max_quoted_bytes) {
    quoted = quoted.substr(0, std::min(quoted.rfind('\n', max_quoted_bytes), max_quoted_bytes));
    remarks += "That is only its start. ";
  }
  const auto line = std::ranges::count(text.substr(0, lines.start), '\n') + 1;
  return "The nearest match is at line " + std::to_string(line) + ":\n" + std::string(quoted) + "\n[" +
         remarks + "Copy the file's text exactly.]";
}

}  // namespace engine::sandbox::helper
