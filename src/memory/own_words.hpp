#pragma once

// Tells what a user says from what they only pass on, such as a pasted e-mail. Only the former can become a
// lasting instruction without a question.

#include <optional>
#include <string>
#include <string_view>

namespace engine::memory {

/// The whole sentences of `message` that hold `quotation`, unless any part of them is quoted, fenced or
/// forwarded.
std::optional<std::string> own_sentences(std::string_view message, std::string_view quotation);

/// The user's own words that hold `quotation`, from the nearest comma or "and" before it to the nearest after
/// it. Shorter, they could lack a "not".
std::optional<std::string> own_clauses(std::string_view message, std::string_view quotation);

/// What is to be kept of a proposed rule or soul change: the user's own sentences, if `quotation` is in their
/// `message` and supports it. Keeping their words and not the model's leaves no room to add or invert
/// anything.
std::optional<std::string> instruction_in(std::string_view message, std::string_view quotation,
                                          std::string_view proposed);

}  // namespace engine::memory
