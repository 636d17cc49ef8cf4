#include "agent/context/token_estimate.hpp"

#include <algorithm>
#include <cstring>

#include "base/overloaded.hpp"

namespace engine::agent {
namespace {

constexpr std::int64_t tokens_per_block = 8;
constexpr std::int64_t tokens_per_medium = 1600;

std::int64_t tokens_of(const MediaBlock& media) {
  const bool is_text = media.is_text_only();
  return estimate_tokens(media.note) + (is_text ? 0 : tokens_per_medium);
}

/// It takes eight bytes at a time, since a message of many megabytes is measured on the event loop.
std::int64_t bytes_beyond_ascii(std::string_view text) {
  constexpr std::uint64_t low_bits = 0x0101'0101'0101'0101;
  std::uint64_t count = 0;
  for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    // The product has the sum of all eight bytes in its top one.
    count += (((word >> 7U) & low_bits) * low_bits) >> 56U;
  }
  return static_cast<std::int64_t>(count) +
         std::ranges::count_if(text, [](unsigned char byte) { return byte >= 0x80; });
}

}  // namespace

std::int64_t estimate_tokens(std::string_view text) {
  // Other scripts take about twice as many tokens for their bytes.
  return (std::ssize(text) + bytes_beyond_ascii(text) + bytes_per_token - 1) / bytes_per_token;
}

std::int64_t estimate_tokens(const Message& message) {
  const auto estimate_block = Overloaded{
      [](const MediaBlock& media) { return tokens_of(media); },
      [](const ToolCall& call) { return estimate_tokens(call.id + call.name + dump(call.input)); },
      [](const ToolResult& result) {
        const ToolOutput& output = result.output;
        std::int64_t tokens = estimate_tokens(result.call_id) + estimate_tokens(output.text) +
                              estimate_tokens(output.error_text());
        for (const MediaBlock& media : output.media) {
          tokens += tokens_of(media);
        }
        return tokens;
      },
      [](const auto& textual) { return estimate_tokens(textual.text); },
  };
  std::int64_t tokens = 0;
  for (const Block& block : message.content) {
    tokens += tokens_per_block + std::visit(estimate_block, block);
  }
  return tokens;
}

}  // namespace engine::agent
