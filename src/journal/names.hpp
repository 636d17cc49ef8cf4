#pragma once

// The names under which enumerators are stored and published.

#include <array>
#include <string_view>
#include <utility>

#include "journal/records.hpp"
#include "types/event.hpp"

namespace engine {

inline std::string_view name_of(ReplyEnd end) {
  return std::array{"end_turn", "max_tokens", "refusal", "pause"}.at(std::to_underlying(end));
}

inline std::string_view name_of(Nudge reason) {
  return std::array{"continuation", "output_repair", "repetition", "answer"}.at(std::to_underlying(reason));
}

inline std::string_view name_of(QuestionKind kind) {
  return std::array{"permission", "question", "client_tool"}.at(std::to_underlying(kind));
}

inline std::string_view name_of(Answer::Source source) {
  return std::array{"person", "expired", "unattended", "withdrawn"}.at(std::to_underlying(source));
}

inline std::string_view name_of(BlockType type) {
  return std::array{"text", "thinking", "tool_use"}.at(std::to_underlying(type));
}

}  // namespace engine
