#include "permissions/shell/word.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace engine::permissions::shell {

bool Word::is_known() const {
  return !text.contains(any_text) && !text.contains(any_listed_name) && !text.contains(any_number);
}

bool Word::is_opaque() const {
  return !text.empty() &&
         std::ranges::all_of(text, [](char byte) { return byte == any_text || byte == any_listed_name; });
}

Word Word::with_text(std::string_view other) const {
  return {.text = std::string(other), .is_pattern = is_pattern, .is_output = is_output};
}

Word unknown_word(char kind) {
  return {.text = std::string(1, kind)};
}

Word joined(WordSpan words, char separator) {
  Word whole;
  for (const Word& word : words) {
    if (&word != words.data()) {
      whole.text += separator;
    }
    whole.text += word.text;
    whole.is_pattern |= word.is_pattern;
    whole.is_output |= word.is_output;
  }
  return whole;
}

std::string quoted(WordSpan words) {
  std::string text;
  for (const Word& word : words) {
    text += " ''";
    for (const char byte : word.text) {
      const bool stays_bare = std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '*';
      text += stays_bare ? std::string{byte} : std::string{'\\', byte};
    }
  }
  return text;
}

Words fields_of(const Word& word) {
  std::string text = word.text;
  std::ranges::replace_if(text, [](char byte) { return byte == '\n' || byte == '\t'; }, ' ');
  Words fields;
  for (const std::string_view field : split(text, ' ')) {
    if (!field.empty()) {
      fields.push_back(word.with_text(field));
    }
  }
  return fields;
}

}  // namespace engine::permissions::shell
