#include "llm/llm_settings.hpp"

#include <array>
#include <utility>

namespace engine::llm {

ProviderSettingNames setting_names_of(Provider provider) {
  constexpr auto names = std::to_array<ProviderSettingNames>({
      {"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"},
      {"OPENAI_API_KEY", "OPENAI_BASE_URL"},
      {"GEMINI_API_KEY", "GEMINI_BASE_URL"},
      {"OPENAI_COMPATIBLE_API_KEY", "OPENAI_COMPATIBLE_BASE_URL"},
      {"AWS_BEARER_TOKEN_BEDROCK", "BEDROCK_BASE_URL"},
      {"VERTEX_ACCESS_TOKEN", "VERTEX_BASE_URL"},
      {"AZURE_API_KEY", "AZURE_BASE_URL"},
  });
  return names.at(std::to_underlying(provider));
}

}  // namespace engine::llm
