#include "tools/answer_output.hpp"

namespace engine::tools {

ToolOutput output_of(const Answer& answer) {
  // Nobody can tell what a person or a client did before answering.
  ToolOutput output{.text = answer.text, .progress = Progress::unknown};
  if (!answer.feedback.empty()) {
    output.text += "\n\nFeedback: " + answer.feedback;
  }
  for (const Block& block : answer.content) {
    if (const auto* text = std::get_if<TextBlock>(&block)) {
      output.text += "\n\n" + text->text;
    } else if (const auto* media = std::get_if<MediaBlock>(&block)) {
      output.media.push_back(*media);
    }
  }
  return output;
}

}  // namespace engine::tools
