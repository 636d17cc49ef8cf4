#pragma once

#include <set>
#include <string>
#include <vector>

#include "journal/censor.hpp"

namespace engine::recall {

/// Something that is forgotten without the whole of its messages: a fact, a person, a relationship or a
/// summary. It finds the sentences that state it, and is asked only about the turns that it came from.
class Statement {
 public:
  /// Two words are forms of each other only if they start with this many bytes in common.
  static constexpr std::size_t min_stem_bytes = 5;

  /// `value` may be empty. `siblings` are the texts of the items that came from the same messages and stay.
  Statement(std::string content, std::string_view subject, std::string_view value,
            std::vector<std::string> siblings);

  struct Reading {
    std::vector<std::string_view> sentences;
    /// Another sentence may state it too, and stays.
    bool is_unsure = false;
  };

  /// Notes which sentences of a source message state it: the one that `quotation` records, or else those that
  /// support it best.
  Reading read_source(std::string_view message, std::string_view quotation);
  /// The same for what else the user said before it was stored, where a shared value is not enough.
  Reading read_context(std::string_view message);
  void add_source_sentence(std::string_view sentence);
  /// What the model quoted for it. That counts as a restatement where it is a whole text.
  void add_quotation(std::string_view quotation) { quotations_.emplace(quotation); }

  /// Finds the sentences that were noted as its sources.
  [[nodiscard]] std::vector<journal::Cut> find_source_sentences(std::string_view text) const;
  /// Also finds the sentences that say the same. Sharing only its value is not enough.
  [[nodiscard]] std::vector<journal::Cut> find_restatements(std::string_view text) const;
  /// Finds each occurrence of its value.
  [[nodiscard]] std::vector<journal::Cut> find_value(std::string_view text) const;
  /// Those of its distinctive values that are neither its subject nor a sibling's too.
  [[nodiscard]] const std::vector<std::string>& own_values() const { return own_values_; }
  [[nodiscard]] const std::string& value() const { return value_; }
  /// What it finds even without its value: its source sentences in comparable form, and its quotations.
  [[nodiscard]] std::vector<std::string> whole_texts() const;

 private:
  using SentenceTest = std::function<bool(std::string_view)>;

  [[nodiscard]] std::vector<std::string_view> sentences_in(std::string_view text) const;
  [[nodiscard]] std::vector<journal::Cut> find_sentences(std::string_view text,
                                                         const SentenceTest& test) const;
  [[nodiscard]] std::vector<std::string_view> best_of(std::vector<std::string_view> sentences) const;
  Reading noted(std::vector<std::string_view> found, const std::vector<std::string_view>& sentences);
  [[nodiscard]] bool is_name() const { return content_ == value_; }
  [[nodiscard]] bool is_source_sentence(std::string_view sentence) const;
  [[nodiscard]] bool is_stated_by(std::string_view sentence) const;
  [[nodiscard]] bool belongs_to_sibling(std::string_view sentence) const;

  std::string content_;
  std::vector<std::string> siblings_;
  std::vector<std::string> own_values_;
  /// The recorded value, or else its last distinctive value or content word.
  std::string value_;
  /// How far its values alone support it.
  double support_of_values_ = 0;
  /// In comparable form.
  std::set<std::string> source_sentences_;
  std::set<std::string, std::less<>> quotations_;
};

}  // namespace engine::recall
