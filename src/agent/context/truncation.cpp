#include "agent/context/truncation.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

#include "agent/context/compaction_plan.hpp"
#include "agent/context/shown_history.hpp"
#include "agent/context/token_estimate.hpp"
#include "base/overloaded.hpp"

namespace engine::agent {
namespace {

/// No server's window is smaller, so a lower count must be wrong.
constexpr std::int64_t min_credible_count = 1024;
constexpr std::int64_t min_missing_tokens = 300;
constexpr std::int64_t letters_per_long_token = 8;

/// A lower bound on the tokens in `text`: one for each word, and more for a long one. Spaces and rules
/// such as "-----" count for nothing, since one token can hold dozens of them.
std::int64_t min_tokens(std::string_view text) {
  std::int64_t tokens = 0;
  std::int64_t letters = 0;
  for (const unsigned char byte : text) {
    const bool continues_character = (byte & 0xC0U) == 0x80U;
    if (byte < 0x80U && std::isalnum(byte) == 0) {
      letters = 0;
    } else if (!continues_character && letters++ % letters_per_long_token == 0) {
      ++tokens;
    }
  }
  return std::min(tokens, std::ssize(text) / bytes_per_token);
}

std::int64_t min_tokens(const Message& message) {
  const Overloaded count{
      [](const TextBlock& block) { return min_tokens(block.text); },
      [](const ContextBlock& block) { return min_tokens(block.text); },
      [](const ToolResult& result) { return min_tokens(result.output.text); },
      [](const ToolCall& call) { return min_tokens(dump(call.input)); },
      [](const auto& /*may_not_be_sent*/) { return std::int64_t{0}; },
  };
  std::int64_t tokens = 0;
  for (const Block& block : message.content) {
    tokens += std::visit(count, block);
  }
  return tokens;
}

/// A server may count such reasoning in one request and drop it from the next.
bool has_replayed_reasoning(const Message& message) {
  const auto is_signed = [](const auto& block) {
    if constexpr (requires { block.opaque; }) {
      return !block.opaque.empty();
    }
    return false;
  };
  return std::ranges::any_of(message.content,
                             [&](const Block& block) { return std::visit(is_signed, block); });
}

}  // namespace

std::optional<std::int64_t> window_revealed_by(std::int64_t counted, const journal::History& history,
                                               std::int64_t prefix_tokens, std::string_view origin) {
  const journal::ContextView& view = history.view;
  const std::int64_t estimated = prefix_tokens + measure(history, prefix_tokens).estimated_messages;
  if (counted < min_credible_count || counted + min_missing_tokens > estimated * 15 / 16) {
    return std::nullopt;
  }
  // A request holds at least what the server counted in the one before, and what has come since.
  std::int64_t counted_before = 0;
  std::int64_t since = 0;
  std::int64_t max_count = counted;
  bool may_shrink = false;
  for (std::int64_t position = view.first_kept; position < history.end(); ++position) {
    const auto& message = history.at(position).message;
    const std::int64_t context_tokens = history.at(position).context_tokens;
    may_shrink = may_shrink || has_replayed_reasoning(*message);
    if (message->origin == origin && context_tokens > 0) {
      // The count includes the reply, of which the thinking is not sent back.
      const std::int64_t input = context_tokens - 2 * estimate_tokens(*message);
      max_count = std::max(max_count, input);
      if (position >= view.rewritten_before && !may_shrink && input > counted_before + since) {
        counted_before = input;
        since = 0;
      }
    }
    since += min_tokens(*shown_message(history, view, position));
  }
  // The shares leave room for the ways in which servers' templates differ.
  const std::int64_t at_least = std::min(counted_before * 31 / 32 + since * 7 / 8, estimated);
  if (counted + min_missing_tokens > at_least) {
    return std::nullopt;
  }
  // Whole messages were dropped, so the window is somewhat above the count. It is usually a power of two.
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(max_count)));
}

}  // namespace engine::agent
