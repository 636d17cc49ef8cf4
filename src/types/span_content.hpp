#pragma once

#include <memory>
#include <string>
#include <vector>

#include "types/message.hpp"

namespace engine::security::scan {
class KnownValues;
}

namespace engine {

/// What went into a span's work and what came out, unmasked. A trace has it only if the operator asks.
struct SpanContent {
  std::string system;
  std::vector<std::shared_ptr<const Message>> input;
  std::vector<Block> output;
  /// These two are for a tool call.
  std::optional<json::object> arguments;
  std::string result;
  std::string error;
  /// The secrets in the conversation's tool results. A model may repeat one without the name that gave it
  /// away.
  std::shared_ptr<const security::scan::KnownValues> result_secrets;
};

}  // namespace engine
