#include "agent/context/token_estimate.hpp"

#include <algorithm>

#include "base/overloaded.hpp"

namespace engine::agent {
namespace {

constexpr std::int64_t tokens_per_block = 8;
constexpr std::int64_t tokens_per_medium = 1600;

std::int64_t tokens_of(const MediaBlock& media) {
  const bool is_text = media.is_text_only();
  return estimate_tokens(media.note) + (is_text ? 0 : tokens_per_medium);
}

}  // namespace

std::int64_t estimate_tokens(std::string_view text) {
  // Other scripts take about twice as many tokens for their bytes.
  const auto beyond_ascii = std::ranges::count_if(text, [](unsigned char byte) { return byte >= 0x80; });
  return (std::ssize(text) + beyond_ascii + bytes_per_token - 1) / bytes_per_token;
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
