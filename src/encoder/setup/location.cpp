#include "encoder/setup/location.hpp"

#include <fmt/format.h>

#include "encoder/setup/model_folder.hpp"
#include "encoder/setup/sources.hpp"

namespace engine::encoder {
namespace {

bool is_present(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

}  // namespace

std::optional<fs::path> find_snapshot(const fs::path& folder) {
  const fs::path in_model = fs::path("snapshots") / revision;
  const fs::path in_cache = fmt::format("models--sentence-transformers--{}", model_name) / in_model;
  for (const fs::path& candidate :
       {folder, folder / in_model, folder / in_cache, folder / "hub" / in_cache}) {
    if (is_present(candidate / weights_source.name)) {
      return candidate;
    }
  }
  return std::nullopt;
}

std::optional<Location> find_encoder(const fs::path& named_folder, const fs::path& own_folder) {
  if (is_present(named_folder / model_file_name)) {
    return Location{.folder = named_folder};
  }
  if (auto snapshot = find_snapshot(named_folder)) {
    return Location{.folder = own_folder, .snapshot = std::move(snapshot)};
  }
  return std::nullopt;
}

Result<ModelFile> open_or_prepare(const Location& location) {
  if (auto model = ModelFile::open(location.folder); model || !location.snapshot) {
    return model;
  }
  const ModelFolder folder = TRY(ModelFolder::lock(location.folder));
  TRY(folder.install(*location.snapshot));
  return ModelFile::open(location.folder);
}

}  // namespace engine::encoder
