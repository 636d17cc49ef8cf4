#pragma once

#include <optional>

#include "app/settings/settings_reader.hpp"
#include "llm/llm_settings.hpp"

namespace engine::app {

/// Empty if nothing says which provider to use.
std::optional<llm::Provider> read_provider(SettingsReader& reader);

llm::LlmSettings read_llm_settings(SettingsReader& reader, llm::Provider provider);

}  // namespace engine::app
