#pragma once

#include <set>
#include <string>
#include <vector>

#include "journal/censor.hpp"

namespace engine {

/// Something that is forgotten without the whole of its messages: a fact, a person, a relationship or a
/// summary. It finds the sentences that state it, and is asked only about the turns that it came from.
class Statement {
 public:
  /// `value` may be empty. `siblings` are the texts of the items that came from the same messages and stay.
  Statement(std::string content, std::string_view subject, std::string_view value,
            std::vector<std::string> siblings);

  /// Notes which sentences of a source message state it, and returns them. Where its words point at none,
  /// these are the ones that were recorded as its evidence in `quotation`.
  std::vector<std::string_view> read_source(std::string_view message, std::string_view quotation);

  [[nodiscard]] std::vector<Cut> find_sentences(std::string_view text) const;
  /// Its value alone.
  [[nodiscard]] std::vector<Cut> find_value(std::string_view text) const;
  /// Those of its distinctive values that are neither its subject nor a sibling's too.
  [[nodiscard]] const std::vector<std::string>& own_values() const { return own_values_; }

 private:
  [[nodiscard]] std::vector<std::string_view> sentences_in(std::string_view text) const;
  [[nodiscard]] bool is_stated_by(std::string_view sentence) const;
  [[nodiscard]] bool belongs_to_sibling(std::string_view sentence) const;

  std::string content_;
  std::vector<std::string> siblings_;
  std::vector<std::string> own_values_;
  /// The recorded value, or else the word that it turns on.
  std::string value_;
  /// In comparable form.
  std::set<std::string> source_sentences_;
};

}  // namespace engine
