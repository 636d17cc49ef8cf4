#pragma once

#include <string>
#include <string_view>

#include "security/scan/folded_text.hpp"
#include "security/scan/probe.hpp"
#include "security/scan/rules.hpp"

namespace engine::security::scan {

/// One pass over one text, from left to right. Whole texts and streams both go through it, which is why they
/// agree.
class Scanner {
 public:
  /// `context` counts as text that came before, and is not written.
  explicit Scanner(std::string_view context = "");

  /// Appends to `out` as much of the redacted text as is settled; after the `last` piece, all of it.
  void scan(std::string_view piece, bool last, const Rules& rules, std::string& out);

  /// The secrets that were masked so far.
  [[nodiscard]] const std::vector<Match>& matches() const { return matches_; }

 private:
  void take_in(std::string_view piece, bool last);
  void advance(bool last, const Rules& rules, std::string& out);
  void copy_up_to(std::size_t index, std::string& out);
  void skip(Segment segment);
  void forget_settled();

  FoldedText folded_;
  /// In `folded_`: the next byte to judge.
  std::size_t at_ = 0;
  /// Set while inside a secret.
  Segment (*more_)(Probe&) = nullptr;

  /// The original text from `held_start_` on. Its last `unfolded_` bytes are half a character.
  std::string held_;
  std::size_t held_start_ = 0;
  std::size_t unfolded_ = 0;
  /// In the original: everything before this has been written or masked.
  std::size_t settled_ = 0;
  std::vector<Match> matches_;
};

}  // namespace engine::security::scan
