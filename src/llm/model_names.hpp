#pragma once

// The many spellings of one model: with a provider before it, with a date, or as a cloud or a router has it.

#include <optional>
#include <string>
#include <string_view>

#include "llm/llm_settings.hpp"

namespace engine::llm {

struct QualifiedName {
  Provider provider;
  std::string_view model;
};

/// The provider that `name` begins with, else `usual`, and the rest. A prefix that is not a provider's name
/// is part of the model's, as in "qwen3:8b".
QualifiedName split_model_name(std::string_view name, Provider usual);

struct CanonicalModel {
  Provider maker;
  /// Without a date or a version.
  std::string name;
};

/// For the families of Anthropic, OpenAI and Google: "us.anthropic.claude-haiku-4-5-20251001-v1:0",
/// "claude-haiku-4-5@20251001" and "anthropic/claude-haiku-4.5" are all Anthropic's "claude-haiku-4-5".
std::optional<CanonicalModel> canonical_model(std::string_view id);

}  // namespace engine::llm
