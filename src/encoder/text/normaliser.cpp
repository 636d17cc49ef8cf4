#include "encoder/text/normaliser.hpp"

#include <optional>

#include <utf8proc.h>

#include "security/code_points.hpp"

namespace engine::encoder {
namespace {

using security::CodePoint;
using security::first_code_point;

/// A node of the trie, as Darts-clone packs it.
struct Node {
  std::uint32_t bits;

  [[nodiscard]] bool has_value() const { return (bits & 0x100U) != 0; }
  [[nodiscard]] std::uint32_t value() const { return bits & 0x7FFF'FFFFU; }
  [[nodiscard]] std::uint32_t label() const { return bits & 0x8000'00FFU; }
  [[nodiscard]] std::uint32_t offset() const { return (bits >> 10U) << ((bits & 0x200U) >> 6U); }
};

/// The replacement of the shortest rule that `text` starts with.
std::optional<std::string_view> find_replacement(const TokenizerTables& tables, std::string_view text) {
  std::uint32_t position = Node{tables.rules[0]}.offset();
  for (const unsigned char byte : text) {
    position ^= byte;
    const Node node{tables.rules.at(position)};
    if (byte == 0 || node.label() != byte) {
      break;
    }
    position ^= node.offset();
    if (node.has_value()) {
      const std::string_view rest =
          std::string_view(tables.replacements).substr(Node{tables.rules.at(position)}.value());
      return rest.substr(0, rest.find('\0'));
    }
  }
  return std::nullopt;
}

/// The size of the first character as a reader sees it, such as a letter with its accents.
std::size_t grapheme_size(std::string_view text) {
  CodePoint last = first_code_point(text);
  std::size_t size = last.size;
  utf8proc_int32_t state = 0;
  while (last.value != CodePoint::invalid) {
    const CodePoint next = first_code_point(text.substr(size));
    if (next.value == CodePoint::invalid ||
        utf8proc_grapheme_break_stateful(static_cast<utf8proc_int32_t>(last.value),
                                         static_cast<utf8proc_int32_t>(next.value), &state)) {
      break;
    }
    size += next.size;
    last = next;
  }
  return size;
}

/// The rules turn all other white space into a space, or remove it.
bool is_separator(char32_t code_point) {
  return code_point == U' ' || code_point == U'\x85' || code_point == CodePoint::invalid;
}

void append(std::vector<NormalisedWord>& words, std::string_view text, ByteRange source) {
  while (!text.empty()) {
    const CodePoint first = first_code_point(text);
    if (!is_separator(first.value)) {
      words.back().text += text.substr(0, first.size);
      words.back().sources.resize(words.back().text.size(), source);
    } else if (!words.back().text.empty()) {
      words.emplace_back();
    }
    text.remove_prefix(first.size);
  }
}

}  // namespace

std::vector<NormalisedWord> normalise(const TokenizerTables& tables, std::string_view text, ByteRange part) {
  // Hugging Face's tokenizer replaces a grapheme as a whole up to this size, and a longer one by code points.
  constexpr std::size_t max_whole_grapheme = 5;
  text = text.substr(0, part.end);
  std::vector<NormalisedWord> words(1);
  for (std::size_t at = part.begin; at < part.end;) {
    const std::string_view grapheme = text.substr(at, grapheme_size(text.substr(at)));
    const std::size_t end = at + grapheme.size();
    if (const auto whole =
            grapheme.size() <= max_whole_grapheme ? find_replacement(tables, grapheme) : std::nullopt) {
      append(words, *whole, {at, end});
      at = end;
    }
    while (at < end) {
      const std::string_view character = text.substr(at, first_code_point(text.substr(at)).size);
      append(words, find_replacement(tables, character).value_or(character), {at, at + character.size()});
      at += character.size();
    }
  }
  if (words.back().text.empty()) {
    words.pop_back();
  }
  return words;
}

}  // namespace engine::encoder
