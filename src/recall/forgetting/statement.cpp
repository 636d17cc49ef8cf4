#include "recall/forgetting/statement.hpp"

#include <algorithm>
#include <span>

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "memory/search/english.hpp"
#include "memory/search/words.hpp"
#include "memory/wording.hpp"
#include "recall/forgetting/distinctive_values.hpp"

namespace engine::recall {
namespace {

constexpr double majority = 0.5;
constexpr std::size_t max_ending_bytes = 3;

bool holds(std::string_view text, std::string_view words) {
  return memory::sentences_quoted(text, words).has_value();
}

/// True for "diabetes" and "diabetic", and not for "vegetarian" and "vegetables".
bool is_form_of(std::string_view word, std::string_view other) {
  const auto shared = static_cast<std::size_t>(std::ranges::mismatch(word, other).in1 - word.begin());
  return word == other || (shared >= Statement::min_stem_bytes &&
                           shared + max_ending_bytes >= std::max(word.size(), other.size()) &&
                           word.find_first_of("0123456789") == std::string_view::npos);
}

bool holds_a_form(std::string_view text, std::string_view value) {
  const std::set<std::string> words = memory::content_words(text);
  const std::set<std::string> wanted = memory::content_words(value);
  return !wanted.empty() && std::ranges::all_of(wanted, [&](const std::string& word) {
    return std::ranges::any_of(words, [&](const std::string& other) { return is_form_of(word, other); });
  });
}

std::vector<std::string_view> filtered(std::vector<std::string_view> sentences,
                                       const std::function<bool(std::string_view)>& test) {
  std::erase_if(sentences, std::not_fn(test));
  return sentences;
}

std::string_view closing_mark_of(std::string_view sentence) {
  for (const std::string_view mark : {".", "!", "?", "。", "！", "？"}) {
    if (sentence.ends_with(mark)) {
      return mark;
    }
  }
  return "";
}

std::string last_content_word(std::string_view text) {
  std::vector<memory::PlacedWord> words = memory::placed_words(text);
  std::erase_if(words, [](const memory::PlacedWord& word) {
    return word.text == "user" || memory::is_stop_word(word.text);
  });
  return words.empty() ? "" : words.back().text;
}

}  // namespace

Statement::Statement(std::string content, std::string_view subject, std::string_view value,
                     std::vector<std::string> siblings)
    : content_(std::move(content)), siblings_(std::move(siblings)), value_(value) {
  for (const std::string_view found : distinctive_values(content_)) {
    const auto holds_it = [&](std::string_view text) { return holds(text, found); };
    if (!holds_it(subject) && std::ranges::none_of(siblings_, holds_it)) {
      own_values_.emplace_back(found);
    }
  }
  if (value_.empty()) {
    value_ = own_values_.empty() ? last_content_word(content_) : own_values_.back();
  } else if (is_distinctive(value_)) {
    own_values_.push_back(value_);
  }
  support_of_values_ =
      memory::support_for(content_, fmt::format("{} {}", value_, fmt::join(own_values_, " ")));
}

Statement::Reading Statement::read_source(std::string_view message, std::string_view quotation) {
  const std::vector<std::string_view> sentences = sentences_in(message);
  if (is_name()) {
    return noted(filtered(sentences, [&](auto sentence) { return is_stated_by(sentence); }), sentences);
  }
  std::vector<std::string_view> quoted =
      filtered(sentences, [&](auto sentence) { return holds(quotation, sentence); });
  if (quoted.empty()) {
    // An earlier release ended a quotation at an abbreviation.
    quoted = filtered(sentences, [&](auto sentence) { return holds(sentence, quotation); });
  }
  // A sentence that is recorded as the evidence of several items goes with any of them.
  if (quoted.size() == 1) {
    return noted(quoted, sentences);
  }
  const std::vector<std::string_view> with_value = filtered(sentences, [&](auto sentence) {
    return is_stated_by(sentence) ||
           (is_distinctive(value_) && holds(sentence, value_) && !belongs_to_sibling(sentence));
  });
  if (!with_value.empty()) {
    return noted(best_of(with_value), sentences);
  }
  const auto is_own = [&](std::string_view sentence) { return !belongs_to_sibling(sentence); };
  const auto is_close = [&](std::string_view sentence) {
    return memory::support_for(sentence, content_) == 1 || memory::support_for(content_, sentence) > majority;
  };
  return noted(filtered(quoted.empty() ? filtered(sentences, is_close) : quoted, is_own), sentences);
}

Statement::Reading Statement::read_context(std::string_view message) {
  const std::vector<std::string_view> sentences = sentences_in(message);
  return noted(best_of(filtered(sentences, [&](auto sentence) { return is_stated_by(sentence); })),
               sentences);
}

void Statement::add_source_sentence(std::string_view sentence) {
  source_sentences_.insert(memory::comparable_statement(sentence));
}

std::vector<journal::Cut> Statement::find_source_sentences(std::string_view text) const {
  return find_sentences(text, [&](auto sentence) { return is_source_sentence(sentence); });
}

std::vector<journal::Cut> Statement::find_restatements(std::string_view text) const {
  if (quotations_.contains(text)) {
    return journal::cut_all(text);
  }
  return find_sentences(
      text, [&](auto sentence) { return is_source_sentence(sentence) || is_stated_by(sentence); });
}

std::vector<std::string> Statement::whole_texts() const {
  std::vector<std::string> texts(source_sentences_.begin(), source_sentences_.end());
  texts.insert(texts.end(), quotations_.begin(), quotations_.end());
  return texts;
}

/// The sentences that support it best. There are none if several share only its value, since any choice would
/// be a guess.
std::vector<std::string_view> Statement::best_of(std::vector<std::string_view> sentences) const {
  if (is_name()) {
    return sentences;
  }
  double best = 0;
  for (const std::string_view sentence : sentences) {
    best = std::max(best, memory::support_for(content_, sentence));
  }
  std::erase_if(sentences, [&](auto sentence) { return memory::support_for(content_, sentence) < best; });
  if (sentences.size() == 1) {
    return sentences;
  }
  const auto saying_nothing_else =
      filtered(sentences, [&](auto sentence) { return memory::support_for(sentence, content_) == 1; });
  return !saying_nothing_else.empty() || best <= support_of_values_ ? saying_nothing_else : sentences;
}

Statement::Reading Statement::noted(std::vector<std::string_view> found,
                                    const std::vector<std::string_view>& sentences) {
  for (const std::string_view sentence : found) {
    add_source_sentence(sentence);
  }
  const auto is_left = [&](std::string_view sentence) {
    return !is_source_sentence(sentence) && is_stated_by(sentence);
  };
  return {.sentences = std::move(found), .is_unsure = std::ranges::any_of(sentences, is_left)};
}

bool Statement::is_source_sentence(std::string_view sentence) const {
  return source_sentences_.contains(memory::comparable_statement(sentence));
}

std::vector<journal::Cut> Statement::find_sentences(std::string_view text, const SentenceTest& test) const {
  std::vector<journal::Cut> cuts;
  for (const std::string_view sentence : sentences_in(text)) {
    if (test(sentence)) {
      const auto begin = static_cast<std::size_t>(sentence.data() - text.data());
      const bool is_last = trim(text.substr(begin + sentence.size())).empty();
      // The closing mark stays, or the next sentence would seem to begin here.
      cuts.push_back({begin, begin + sentence.size() - (is_last ? 0 : closing_mark_of(sentence).size())});
    }
  }
  return cuts;
}

std::vector<journal::Cut> Statement::find_value(std::string_view text) const {
  const std::vector<memory::PlacedWord> words = memory::placed_words(text);
  const std::vector<memory::PlacedWord> wanted = memory::placed_words(value_);
  std::vector<journal::Cut> cuts;
  for (std::span<const memory::PlacedWord> rest = words;;) {
    const auto found =
        std::ranges::search(rest, wanted, {}, &memory::PlacedWord::text, &memory::PlacedWord::text);
    if (found.empty()) {
      return cuts;
    }
    cuts.push_back({found.front().begin, found.back().end});
    rest = {found.end(), rest.end()};
  }
}

/// The full stop in a value such as "Dr. Smith" ends no sentence.
std::vector<std::string_view> Statement::sentences_in(std::string_view text) const {
  const std::vector<journal::Cut> values = find_value(text);
  auto value = values.begin();
  std::vector<std::string_view> sentences;
  for (const std::string_view sentence : memory::sentences_of(text)) {
    const auto begin = static_cast<std::size_t>(sentence.data() - text.data());
    value = std::find_if(value, values.end(), [&](const journal::Cut& cut) { return cut.end > begin; });
    if (value != values.end() && value->begin < begin && !sentences.empty()) {
      sentences.back() = {sentences.back().begin(), sentence.end()};
    } else {
      sentences.push_back(sentence);
    }
  }
  return sentences;
}

bool Statement::is_stated_by(std::string_view sentence) const {
  const double support = memory::support_for(content_, sentence);
  const bool has_more_than_values = support > support_of_values_;
  if (support > majority && holds_a_form(sentence, value_)) {
    // A distinctive value is cut by itself, so its sentence need not go for it.
    const bool is_cut_alone = !is_name() && !own_values_.empty() && holds(sentence, value_);
    return has_more_than_values || !is_cut_alone;
  }
  return holds(sentence, value_) && !belongs_to_sibling(sentence) &&
         (has_more_than_values || holds(value_, sentence));
}

bool Statement::belongs_to_sibling(std::string_view sentence) const {
  const double own = std::max(memory::support_for(content_, sentence), majority);
  return std::ranges::any_of(
      siblings_, [&](const std::string& sibling) { return memory::support_for(sibling, sentence) > own; });
}

}  // namespace engine::recall
