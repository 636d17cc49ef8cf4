#include "memory/wording.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"
#include "memory/search/english.hpp"
#include "memory/search/words.hpp"

namespace engine::memory {
namespace {

constexpr std::size_t stem_bytes = 4;
constexpr std::array<std::string_view, 7> sentence_ends{"\n", ". ", "! ", "? ", "。", "！", "？"};
constexpr auto titles = std::to_array<std::string_view>({"mr", "mrs", "ms", "dr", "prof", "rev", "mt", "vs"});
constexpr auto abbreviations = std::to_array<std::string_view>(
    {"st",  "rd",     "ave", "blvd", "ln",  "apt", "inc", "ltd", "co",   "corp", "dept", "jr", "sr",
     "etc", "approx", "nr",  "tel",  "ext", "jan", "feb", "aug", "sept", "oct",  "nov",  "dec"});

bool is_in_run(unsigned char byte) {
  return byte >= 0x80 || std::isalnum(byte) != 0;
}

/// `run` is not all ASCII, so it may hold punctuation and several scripts.
void add_words_of_run(std::vector<PlacedWord>& words, std::string_view run, std::size_t offset) {
  std::optional<Word> previous;
  bool previous_is_paired = false;
  std::size_t previous_begin = 0;
  for (const std::string_view character : characters_of(run)) {
    const std::size_t begin = offset + static_cast<std::size_t>(character.data() - run.data());
    const std::size_t end = begin + character.size();
    const std::vector<Word> found = words_of(character);
    const bool continues = previous && !found.empty() && previous->unspaced == found.front().unspaced;
    if (continues && previous_is_paired) {
      words.push_back({previous->text + found.front().text, previous_begin, end});
    } else if (continues) {
      words.back().text += found.front().text;
      words.back().end = end;
    } else if (!found.empty()) {
      words.push_back({found.front().text, begin, end});
    }
    previous_is_paired = continues && previous->unspaced;
    previous = found.empty() ? std::nullopt : std::optional(found.front());
    previous_begin = begin;
  }
}

/// Enough to match "works" with "working". Whatever has a digit must match in full.
std::string_view stem_of(std::string_view word) {
  const bool is_plain = std::ranges::all_of(word, [](unsigned char byte) { return std::islower(byte) != 0; });
  if (!is_plain) {
    return word;
  }
  word.remove_suffix(word.ends_with('s') ? 1 : 0);
  return word.substr(0, stem_bytes);
}

std::string_view last_word_of(std::string_view text) {
  const auto before = std::ranges::find_if_not(text.rbegin(), text.rend(), is_in_run);
  return {before.base(), text.end()};
}

bool is_capitalised(std::string_view word) {
  return !word.empty() && std::isupper(static_cast<unsigned char>(word.front())) != 0;
}

/// Whether a full stop between these texts shortens a word, and the sentence goes on.
bool is_abbreviation_between(std::string_view before, std::string_view after) {
  const std::string_view word = last_word_of(before);
  const std::string_view next(after.begin(), std::ranges::find_if_not(after, is_in_run));
  const std::string_view rest = before.substr(0, before.size() - word.size());
  const std::string name = ascii_lower(word);
  // "St." comes before a saint's name, and after a street's.
  const bool is_title =
      std::ranges::count(titles, name) > 0 || (word == "St" && !is_capitalised(last_word_of(trim(rest))));
  if (is_capitalised(next)) {
    return is_title && !is_stop_word(ascii_lower(next));
  }
  const bool is_dotted =
      word.size() == 1 && rest.ends_with('.') && std::isalpha(static_cast<unsigned char>(word.front())) != 0;
  return !next.empty() && (is_title || is_dotted || std::ranges::count(abbreviations, name) > 0);
}

}  // namespace

std::vector<PlacedWord> placed_words(std::string_view text) {
  std::vector<PlacedWord> words;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    for (end = begin; end < text.size() && is_in_run(static_cast<unsigned char>(text[end]));) {
      ++end;
    }
    const std::string_view run = text.substr(begin, end - begin);
    if (std::ranges::any_of(run, [](unsigned char byte) { return byte >= 0x80; })) {
      add_words_of_run(words, run, begin);
    } else if (!run.empty()) {
      words.push_back({ascii_lower(run), begin, end});
    }
  }
  return words;
}

std::set<std::string> content_words(std::string_view text) {
  std::set<std::string> words;
  for (PlacedWord& word : placed_words(text)) {
    words.insert(std::move(word.text));
  }
  std::erase_if(words, is_stop_word);
  return words;
}

double support_for(std::string_view claim, std::string_view evidence) {
  std::set<std::string> claimed = content_words(claim);
  // A claim says "user" where the evidence says "I".
  claimed.erase("user");
  const std::vector<PlacedWord> words = placed_words(evidence);
  std::set<std::string_view> stems;
  for (const PlacedWord& word : words) {
    stems.insert(stem_of(word.text));
  }
  const auto found =
      std::ranges::count_if(claimed, [&](const auto& word) { return stems.contains(stem_of(word)); });
  return claimed.empty() ? 0 : static_cast<double>(found) / static_cast<double>(claimed.size());
}

std::optional<std::string> sentences_quoted(std::string_view message, std::string_view quotation) {
  const std::vector<PlacedWord> words = placed_words(message);
  const auto quoted =
      std::ranges::search(words, placed_words(quotation), {}, &PlacedWord::text, &PlacedWord::text);
  if (quoted.empty()) {
    return std::nullopt;
  }
  std::size_t begin = 0;
  std::size_t end = 0;
  for (const std::string_view sentence : sentences_of(message)) {
    const auto offset = static_cast<std::size_t>(sentence.data() - message.data());
    begin = offset <= quoted.front().begin ? offset : begin;
    end = offset < quoted.back().end ? offset + sentence.size() : end;
  }
  return std::string(trim(message.substr(begin, end - begin)));
}

std::vector<std::string_view> sentences_of(std::string_view text) {
  std::vector<std::string_view> sentences;
  std::size_t begin = 0;
  for (std::size_t position = 0; position < text.size(); ++position) {
    const std::string_view rest = text.substr(position);
    const auto* mark = std::ranges::find_if(sentence_ends, [&](auto end) { return rest.starts_with(end); });
    if (rest.starts_with(". ") && is_abbreviation_between(text.substr(0, position), rest.substr(2))) {
      continue;
    }
    if (mark != sentence_ends.end() || rest.size() == 1) {
      const std::size_t end = position + (mark != sentence_ends.end() ? mark->size() : 1);
      sentences.push_back(trim(text.substr(begin, end - begin)));
      begin = end;
      position = end - 1;
    }
  }
  std::erase(sentences, "");
  return sentences;
}

}  // namespace engine::memory
