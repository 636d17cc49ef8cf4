#include "recall/forgetting/statement_index.hpp"

#include <algorithm>

#include "memory/search/words.hpp"
#include "memory/wording.hpp"

namespace engine::recall {
namespace {

/// A text that holds the value, or a form of it, has a word that equals or starts with each of these.
std::vector<std::string> cues_for_value(std::string_view value) {
  std::set<std::string> words = memory::content_words(value);
  if (words.empty()) {
    std::ranges::transform(memory::placed_words(value), std::inserter(words, words.end()),
                           &memory::PlacedWord::text);
  }
  std::vector<std::string> cues;
  for (const std::string& word : words) {
    const bool has_forms = word.find_first_of("0123456789") == std::string::npos;
    cues.push_back(has_forms ? word.substr(0, Statement::min_stem_bytes) : word);
  }
  return cues;
}

}  // namespace

void StatementIndex::add(Statement statement) {
  const std::size_t position = statements_.size();
  if (const std::vector<std::string> cues = cues_for_value(statement.value()); !cues.empty()) {
    const auto count_users = [this](const std::string& cue) { return by_cue_[cue].size(); };
    by_cue_[std::ranges::min(cues, {}, count_users)].push_back(position);
  }
  for (const std::string& text : statement.whole_texts()) {
    by_cue_[text].push_back(position);
  }
  statements_.push_back(std::move(statement));
}

std::vector<const Statement*> StatementIndex::possibly_in(std::string_view text) const {
  std::set<std::string> cues{std::string(text)};
  for (const memory::PlacedWord& word : memory::placed_words(text)) {
    cues.insert({word.text, word.text.substr(0, Statement::min_stem_bytes)});
  }
  for (const std::string_view sentence : memory::sentences_of(text)) {
    cues.insert(memory::comparable_statement(sentence));
  }
  std::set<const Statement*> found;
  for (const std::string& cue : cues) {
    if (const auto users = by_cue_.find(cue); users != by_cue_.end()) {
      for (const std::size_t position : users->second) {
        found.insert(&statements_[position]);
      }
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace engine::recall
