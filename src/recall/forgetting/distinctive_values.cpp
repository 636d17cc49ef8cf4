#include "recall/forgetting/distinctive_values.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"
#include "memory/search/english.hpp"
#include "memory/search/words.hpp"
#include "memory/wording.hpp"

namespace engine::recall {
namespace {

constexpr std::size_t min_name_bytes = 3;
constexpr std::size_t min_code_bytes = 4;
/// The list of everyday words is short, so a word that it lacks must also stand out by its capital or place.
constexpr std::size_t min_last_word_bytes = 4;
constexpr std::size_t min_long_word_characters = 7;
constexpr std::size_t max_words_to_determiner = 2;
constexpr std::array<std::string_view, 13> determiners{"a",  "an",  "the",  "this", "that", "these", "those",
                                                       "my", "our", "your", "his",  "her",  "their"};

bool is_common(std::string_view word) {
  return word.size() < min_name_bytes || memory::is_stop_word(word) || memory::is_everyday_word(word);
}

bool has_digit(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char byte) { return std::isdigit(byte) != 0; });
}

bool is_year(std::string_view text) {
  const auto number = parse_integer(text);
  return number >= 1900 && number < 2100;
}

bool is_code(std::string_view text) {
  return text.contains('@') || (has_digit(text) && text.size() >= min_code_bytes && !is_year(text));
}

class SentenceReader {
 public:
  SentenceReader(std::string_view sentence, bool is_english)
      : sentence_(sentence), words_(memory::placed_words(sentence)), is_english_(is_english) {}

  void add_values(std::vector<std::string_view>& values) const {
    for (std::size_t first = 0, last = 0; first < words_.size(); first = ++last) {
      while (last + 1 < words_.size() && is_joined_to_next(last)) {
        ++last;
      }
      if (is_code(span(first, last))) {
        values.push_back(span(first, last));
        continue;
      }
      for (std::size_t index = first; index <= last; ++index) {
        if (is_numbered_name(index)) {
          values.push_back(span(index, index + 1));
        } else if (is_rare(index)) {
          values.push_back(span(index, index));
        }
      }
    }
  }

 private:
  [[nodiscard]] std::string_view span(std::size_t first, std::size_t last) const {
    return sentence_.substr(words_[first].begin, words_[last].end - words_[first].begin);
  }

  /// As in "555-0199" or "ana@example.org".
  [[nodiscard]] bool is_joined_to_next(std::size_t index) const {
    const std::size_t end = words_[index].end;
    return words_[index + 1].begin == end + 1 && std::string_view("-_.@/:+,").contains(sentence_[end]);
  }

  [[nodiscard]] bool is_capitalised(std::size_t index) const {
    return std::isupper(static_cast<unsigned char>(sentence_[words_[index].begin])) != 0 &&
           !memory::is_stop_word(words_[index].text);
  }

  /// As in "May 12" or "12 Baker".
  [[nodiscard]] bool is_numbered_name(std::size_t index) const {
    if (index + 1 >= words_.size() || words_[index + 1].begin != words_[index].end + 1) {
      return false;
    }
    return (index > 0 && is_capitalised(index) && has_digit(words_[index + 1].text)) ||
           (has_digit(words_[index].text) && is_capitalised(index + 1));
  }

  [[nodiscard]] bool is_rare(std::size_t index) const {
    const std::string& word = words_[index].text;
    if (is_common(word) || has_digit(word)) {
      return false;
    }
    const bool is_last = index + 1 == words_.size();
    // In another language, the list says nothing about a word.
    if (!is_english_) {
      return is_last && memory::characters_of(word).size() >= min_long_word_characters;
    }
    return is_capitalised(index) || (is_last && word.size() >= min_last_word_bytes && !has_determiner(index));
  }

  /// As in "the invoice" or "Ann's overdue invoice", which name a kind of thing and are no values.
  [[nodiscard]] bool has_determiner(std::size_t index) const {
    for (std::size_t next = index; next > 0 && index - next < max_words_to_determiner; --next) {
      const memory::PlacedWord& word = words_[next - 1];
      if (word.end + 1 != words_[next].begin) {
        return false;
      }
      if (memory::is_stop_word(word.text)) {
        const bool is_possessive =
            word.text == "s" && next > 1 && !memory::is_stop_word(words_[next - 2].text);
        return is_possessive || std::ranges::count(determiners, word.text) > 0;
      }
    }
    return false;
  }

  std::string_view sentence_;
  std::vector<memory::PlacedWord> words_;
  bool is_english_;
};

bool is_english(std::string_view text) {
  std::vector<memory::PlacedWord> words = memory::placed_words(text);
  std::erase_if(words, [](const memory::PlacedWord& word) {
    return word.text.size() < min_name_bytes || has_digit(word.text);
  });
  return 2 * std::ranges::count_if(words, is_common, &memory::PlacedWord::text) >= std::ssize(words);
}

}  // namespace

std::vector<std::string_view> distinctive_values(std::string_view text) {
  std::vector<std::string_view> values;
  const bool english = is_english(text);
  for (const std::string_view sentence : memory::sentences_of(text)) {
    SentenceReader(sentence, english).add_values(values);
  }
  return values;
}

bool is_distinctive(std::string_view value) {
  const std::set<std::string> words = memory::content_words(value);
  return words.size() > 1 ||
         (words.size() == 1 && (has_digit(value) ? is_code(value) : !is_common(*words.begin())));
}

}  // namespace engine::recall
