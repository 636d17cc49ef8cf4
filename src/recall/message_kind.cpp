#include "recall/message_kind.hpp"

#include <algorithm>
#include <set>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "memory/search/languages.hpp"

namespace engine::recall {
namespace {

constexpr std::size_t max_short_bytes = 160;
constexpr std::size_t max_phrase_words = 4;
/// A message with no more content words than this can hardly stand alone.
constexpr std::size_t max_follow_up_words = 3;

/// Words that point back at something. Scripts without spaces have them inside a run.
constexpr std::string_view pointers =
    "it its that this these those they them their he him his she her there one "
    "eso esto ese esa ella ellos allí ahí ça cela celui celle elle lui das dies dort davon dafür dazu ihn "
    "ihm ihr "
    "quello quella questo isso isto ele ela dat daar это этот там он она они его её ему ей "
    "它 那 这 他 她 それ その そこ あれ あの 彼 그 거기";

std::string joined(std::span<const memory::Word> words) {
  std::string text;
  for (const memory::Word& word : words) {
    text.append(word.text).append(" ");
  }
  return text;
}

std::set<std::string> read_phrases() {
  std::set<std::string> phrases;
  for (const std::string_view line : split(trim(embedded_file("data/small-talk.txt")), '\n')) {
    for (const std::string_view phrase : split(line, ',')) {
      phrases.insert(joined(memory::words_of(phrase)));
    }
  }
  return phrases;
}

/// The number of words in the longest phrase of small talk that `words` start with.
std::size_t phrase_length(std::span<const memory::Word> words) {
  static const std::set<std::string> phrases = read_phrases();
  std::size_t length = std::min(words.size(), max_phrase_words);
  while (length > 0 && !phrases.contains(joined(words.first(length)))) {
    --length;
  }
  return length;
}

bool points_back(const memory::Word& word) {
  static const std::vector<memory::Word> known = memory::words_of(pointers);
  return std::ranges::any_of(known, [&](const memory::Word& pointer) {
    return word.unspaced ? pointer.unspaced && word.text.contains(pointer.text)
                         : word.spelling == pointer.spelling;
  });
}

}  // namespace

bool is_small_talk(std::string_view message) {
  if (message.size() > max_short_bytes) {
    return false;
  }
  const std::vector<memory::Word> words = memory::words_of(message);
  const memory::TextLanguages languages(message, words);
  // In "is it good?" the stop words are the point, and in "that is good" they are not.
  const bool asks = message.contains('?') || message.contains("？");
  bool has_phrase = false;
  for (std::span rest(words); !rest.empty();) {
    const std::size_t length = phrase_length(rest);
    if (length == 0 && (asks || !languages.is_stop_word(rest.front()))) {
      return false;
    }
    has_phrase = has_phrase || length > 0;
    rest = rest.subspan(std::max<std::size_t>(length, 1));
  }
  return has_phrase || words.empty();
}

bool may_follow_up(std::string_view message) {
  if (message.size() > max_short_bytes) {
    return false;
  }
  const std::vector<memory::Word> words = memory::words_of(message);
  const memory::TextLanguages languages(message, words);
  std::size_t content_words = 0;
  for (const memory::Word& word : words) {
    // Without spaces, about three characters make a content word.
    const std::size_t count = word.unspaced ? (memory::characters_of(word.text).size() + 2) / 3 : 1;
    content_words += languages.is_stop_word(word) ? 0 : count;
  }
  return content_words <= max_follow_up_words || std::ranges::any_of(words, points_back);
}

}  // namespace engine::recall
