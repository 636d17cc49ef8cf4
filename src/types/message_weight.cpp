#include "types/message_weight.hpp"

#include "base/overloaded.hpp"

namespace engine {
namespace {

constexpr std::size_t bytes_per_weight = 16;
/// What a block costs beside its text, as a number of bytes.
constexpr std::size_t block_overhead_bytes = 256;

std::size_t bytes_in_medium(const MediaBlock& media) {
  return media.note.size() + (media.base64 ? media.base64->size() : 0);
}

}  // namespace

std::size_t weight_of(const Message& message) {
  const Overloaded bytes_in{
      [](const MediaBlock& media) { return bytes_in_medium(media); },
      [](const ToolCall& call) {
        // An input that was not measured to its end may be of any size.
        const std::size_t bytes = bounded_size(call.input);
        return bytes < large_input_bytes ? bytes : bytes * bytes_per_weight;
      },
      [](const ToolResult& result) {
        std::size_t bytes = result.output.text.size();
        for (const MediaBlock& media : result.output.media) {
          bytes += bytes_in_medium(media);
        }
        return bytes;
      },
      [](const auto& textual) { return textual.text.size(); },
  };
  std::size_t bytes = 0;
  for (const Block& block : message.content) {
    bytes += block_overhead_bytes + std::visit(bytes_in, block);
  }
  return bytes / bytes_per_weight;
}

}  // namespace engine
