#pragma once

#include "types/question.hpp"

namespace engine::tools {

/// An answer that was given, with its feedback and content blocks, as the model reads it.
ToolOutput output_of(const Answer& answer);

}  // namespace engine::tools
