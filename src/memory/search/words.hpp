#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace engine::memory {

struct Word {
  std::string text;
  /// A run of a script such as Chinese or Thai, in which `text` may be many words.
  bool unspaced = false;
  /// `text` with its accents, which stemmers and word lists need.
  std::string spelling;
  /// The ASCII character that follows it, or 0.
  char followed_by = 0;

  bool operator==(const Word&) const = default;
};

/// Runs of letters and digits, and single symbols such as emoji, without letter case or accents. A run also
/// ends where a script that uses spaces meets one that does not. No word holds ASCII punctuation.
std::vector<Word> words_of(std::string_view text);

/// Each character of `text`, with the marks that follow it.
std::vector<std::string_view> characters_of(std::string_view text);

/// Equal for "Home town" and "home_town".
std::string comparable_name(std::string_view name);
/// Equal for statements that differ in letter case, spacing or a full stop.
std::string comparable_statement(std::string_view statement);

}  // namespace engine::memory
