#pragma once

#include <optional>

#include "app/settings/places.hpp"
#include "app/settings/settings_reader.hpp"
#include "base/files.hpp"
#include "llm/llm_settings.hpp"
#include "memory/vectors/embedding_wire.hpp"

namespace engine::app {

/// What it takes to set up the built-in encoder.
struct EncoderSettings {
  /// EMBEDDING_MODEL_DIR.
  fs::path folder;
  /// Its default, which is in the data folder.
  fs::path default_folder;
  /// HF_ENDPOINT.
  std::string hub;
  /// HF_HUB_DOWNLOAD_TIMEOUT: the longest that the hub may be silent.
  Duration hub_timeout;
  /// EMBEDDING_PROVIDER is unset or `local`.
  bool is_wanted = false;
};

struct MemorySettings {
  /// Empty means keyword search.
  std::optional<memory::EmbeddingSettings> embedding;
  bool volatile_working_memory = false;
  Duration batch_interval;
  /// The embedder gets the text of the workspace's files too.
  bool embeds_files = false;
  EncoderSettings encoder;
  /// For the log and the doctor.
  std::vector<std::string> warnings;
  /// Replaces the stock weights of search.
  std::optional<fs::path> ranking_file;
};

EncoderSettings read_encoder_settings(SettingsReader& reader, const Places& places);

/// The embedder shares the key and the address that `llm` has for the same provider, unless it is given its
/// own.
MemorySettings read_memory_settings(SettingsReader& reader, const llm::LlmSettings& llm,
                                    const Places& places);

}  // namespace engine::app
