#pragma once

#include <set>
#include <vector>

#include "journal/censor.hpp"

namespace engine::recall {

using Fingerprints = std::set<std::int64_t>;

/// Recognises forgotten text where it has been repeated, whatever its letter case, accents and punctuation.
/// It holds fingerprints and no text, so it can be stored.
class Traces {
 public:
  /// A run is four words or more in a row. It counts if it holds the point of a sentence, which is a
  /// distinctive value or the last word, or else four words that are not stop words.
  enum class Search {
    runs,
    /// Also the values that have a line to themselves.
    runs_and_lone_values,
    runs_and_values,
  };
  enum class ItemFate { kept, changed, erased };

  Traces() = default;
  explicit Traces(Fingerprints stored);

  void add_runs(std::string_view text);
  void add_value(std::string_view value);
  void add_item(std::string_view id, ItemFate fate);

  /// Skips what is in `ignored`.
  [[nodiscard]] std::vector<journal::Cut> find(std::string_view text, Search search,
                                               const Fingerprints& ignored) const;
  /// For a user's request to forget, which may also correct a statement in nearly the same words. It looks
  /// only in the clauses that ask to forget, and in those that have no word but the forgotten text's.
  [[nodiscard]] std::vector<journal::Cut> find_in_request(std::string_view text) const;
  /// Adds the fingerprints of all that `text` holds.
  void collect(std::string_view text, Fingerprints& found) const;
  [[nodiscard]] ItemFate fate_of(std::string_view item_id) const;

  [[nodiscard]] const Fingerprints& fingerprints() const { return fingerprints_; }

 private:
  Fingerprints fingerprints_;
  /// A fingerprint for each word of the text. They are not stored, since a request is cut at once.
  Fingerprints words_;
  bool has_text_ = false;
};

}  // namespace engine::recall
