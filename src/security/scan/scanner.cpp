#include "security/scan/scanner.hpp"

#include <bit>

#include "security/scan/formats.hpp"
#include "security/scan/known_values.hpp"
#include "security/scan/labels.hpp"
#include "security/scan/masks.hpp"

namespace engine::security::scan {
namespace {

/// A large text is taken in slices, so that the scanner's own memory stays small.
constexpr std::size_t slice_size = 16 * 1024;

/// How many bytes at the end are the start of a character that is not complete.
std::size_t incomplete_size(std::string_view text) {
  for (std::size_t size = 1; size <= std::min<std::size_t>(3, text.size()); ++size) {
    const auto length =
        static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(text[text.size() - size])));
    if (length != 1) {
      return length > size ? size : 0;
    }
  }
  return 0;
}

/// The last character of an escape such as `\n`, `%20` or a terminal's `[31m` is not part of the next word.
bool ends_with_escape(std::string_view text) {
  const char last = text.back();
  text.remove_suffix(1);
  if (last == 'm' || last == 'K') {
    text.remove_suffix(last_run(text, [](char c) { return is_digit(c) || c == ';'; }).size());
    return text.ends_with('[');
  }
  return text.ends_with('\\') || (text.size() >= 2 && text[text.size() - 2] == '%' && is_digit(text.back()));
}

/// A mask never starts inside a character.
bool can_start_value(char byte) {
  return is_printable(byte) || (is_in_word(byte) && static_cast<unsigned char>(byte) >= 0xC0);
}

bool starts_word(std::string_view behind) {
  return behind.empty() || !is_alphanumeric(behind.back()) || ends_with_escape(behind);
}

/// The quick test that most bytes fail.
bool may_start_secret(Probe& probe, const Rules& rules) {
  const char first = probe.peek(0);
  for (const auto& values : rules.values) {
    if (values->any_starts_with(first)) {
      return true;
    }
  }
  return rules.makers_formats && can_start_value(first) && starts_word(probe.behind());
}

std::optional<Finding> find_by_shape_or_name(Probe& probe, const Rules& rules) {
  if (auto finding = find_formatted(probe)) {
    return finding;
  }
  const auto guess = rules.accepts_guess ? find_labelled(probe) : std::nullopt;
  return guess && rules.accepts_guess(guess->kind, probe.ahead(guess->segment.size)) ? guess : std::nullopt;
}

/// Takes the longest match, so that a secret which starts with a known value is masked in full.
std::optional<Finding> find_secret(Probe& probe, const Rules& rules) {
  const bool at_word_start = starts_word(probe.behind());
  std::optional<Finding> longest;
  const auto consider = [&](const std::optional<Finding>& finding) {
    if (finding && (!longest || finding->segment.size > longest->segment.size)) {
      longest = finding;
    }
  };
  for (const auto& values : rules.values) {
    consider(values->find(probe, at_word_start));
  }
  if (rules.makers_formats && at_word_start && can_start_value(probe.peek(0))) {
    consider(find_by_shape_or_name(probe, rules));
  }
  return longest;
}

}  // namespace

Scanner::Scanner(std::string_view context) {
  folded_.append(context);
  at_ = folded_.text().size();
  held_start_ = context.size();
  settled_ = context.size();
}

void Scanner::scan(std::string_view piece, bool last, const Rules& rules, std::string& out) {
  do {
    const std::string_view slice = piece.substr(0, slice_size);
    piece.remove_prefix(slice.size());
    take_in(slice, last && piece.empty());
    advance(last && piece.empty(), rules, out);
    forget_settled();
  } while (!piece.empty());
}

void Scanner::take_in(std::string_view piece, bool last) {
  held_ += piece;
  const auto fresh = std::string_view(held_).substr(held_.size() - piece.size() - unfolded_);
  unfolded_ = last ? 0 : incomplete_size(fresh);
  folded_.append(fresh.substr(0, fresh.size() - unfolded_));
}

void Scanner::advance(bool last, const Rules& rules, std::string& out) {
  const std::string_view text = folded_.text();
  while (at_ < text.size()) {
    Probe probe(text, at_);
    if (more_ == nullptr && !may_start_secret(probe, rules)) {
      ++at_;
      continue;
    }
    const auto finding = more_ != nullptr ? Finding{.segment = more_(probe)} : find_secret(probe, rules);
    if (probe.looked_past_end() && !last) {
      break;
    }
    if (!finding) {
      ++at_;
      continue;
    }
    if (more_ == nullptr) {
      copy_up_to(at_, out);
      append_mask(out, finding->kind);
      matches_.push_back({.kind = finding->kind, .start = settled_});
    }
    skip(finding->segment);
  }
  // Invisible characters after part of a secret belong to it if it goes on.
  if (more_ == nullptr || last) {
    copy_up_to(at_, out);
  }
}

void Scanner::copy_up_to(std::size_t index, std::string& out) {
  const std::size_t end = std::max(settled_, folded_.original_start(index));
  out.append(held_, settled_ - held_start_, end - settled_);
  settled_ = end;
}

void Scanner::skip(Segment segment) {
  more_ = segment.more;
  if (segment.size > 0) {
    at_ += segment.size;
    settled_ = folded_.original_end(at_);
    matches_.back().size = settled_ - matches_.back().start;
  }
}

void Scanner::forget_settled() {
  held_.erase(0, settled_ - held_start_);
  held_start_ = settled_;
  if (at_ > 2 * Probe::max_behind) {
    folded_.forget(at_ - Probe::max_behind);
    at_ = Probe::max_behind;
  }
}

}  // namespace engine::security::scan
