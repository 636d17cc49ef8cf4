#pragma once

#include <optional>
#include <vector>

#include "app/settings/settings_reader.hpp"

namespace engine::app {

/// Where the Engine keeps things, and where tools work. All paths are absolute.
struct Places {
  fs::path data_folder;
  fs::path brain;
  /// With links resolved.
  std::vector<fs::path> roots;
  std::optional<fs::path> catalog;

  [[nodiscard]] fs::path api_key_file() const { return data_folder / "api.key"; }
  /// Where the Engine that has the brain listens, for commands that need it.
  [[nodiscard]] fs::path address_file() const { return brain.string() + ".address"; }
  [[nodiscard]] fs::path encryption_key_file() const { return data_folder / "encryption.key"; }
  [[nodiscard]] fs::path default_root() const { return data_folder / "workspace"; }
};

Places read_places(SettingsReader& reader);

/// Rejects a root that does not exist, or through which a tool could reach the brain, the keys or `dot_env`.
void check_roots(SettingsReader& reader, const Places& places, const std::optional<fs::path>& dot_env);

/// Creates the data folder, the brain's folder and the default root, where they are missing.
Result<> create_folders(const Places& places);

}  // namespace engine::app
