#pragma once

#include <optional>

#include "app/settings/settings_reader.hpp"
#include "llm/llm_settings.hpp"
#include "memory/vectors/embedding_wire.hpp"

namespace engine::app {

struct MemorySettings {
  /// Empty means keyword search.
  std::optional<memory::EmbeddingSettings> embedding;
  bool volatile_working_memory = false;
  Duration batch_interval;
  /// The embedder gets the text of the workspace's files too.
  bool embeds_files = false;
};

/// The embedder shares the key and the address that `llm` has for the same provider, unless it is given its
/// own.
MemorySettings read_memory_settings(SettingsReader& reader, const llm::LlmSettings& llm);

}  // namespace engine::app
