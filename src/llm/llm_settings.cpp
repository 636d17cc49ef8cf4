#include "llm/llm_settings.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace engine {
namespace {

constexpr auto provider_names = std::to_array<std::string_view>(
    {"anthropic", "openai", "gemini", "openai_compatible", "bedrock", "vertex", "azure", "scripted"});

}  // namespace

std::string_view name_of(Provider provider) {
  return provider_names.at(std::to_underlying(provider));
}

std::optional<Provider> provider_named(std::string_view name) {
  const auto* found = std::ranges::find(provider_names, name);
  if (found == provider_names.end()) {
    return std::nullopt;
  }
  return static_cast<Provider>(found - provider_names.begin());
}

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

}  // namespace engine
