#pragma once

#include <optional>

#include "encoder/model_file.hpp"

namespace engine::encoder {

struct Location {
  /// Has the model file, or is to get it.
  fs::path folder;
  /// The published files, from which a missing model file can be made.
  std::optional<fs::path> snapshot;
};

/// The folder with the published weights: `folder` itself, or the model's snapshot if `folder` is Hugging
/// Face's cache.
std::optional<fs::path> find_snapshot(const fs::path& folder);

/// Finds the encoder in the folder that the operator named, without reading any file. If that has only the
/// published files, it is left as it is, and the model file belongs in `own_folder`.
std::optional<Location> find_encoder(const fs::path& named_folder, const fs::path& own_folder);

/// Opens the model file. With a snapshot, it first makes the file if that is missing or damaged, which takes
/// seconds. It never downloads.
Result<ModelFile> open_or_prepare(const Location& location);

}  // namespace engine::encoder
