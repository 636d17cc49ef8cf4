#include "app/settings/places.hpp"

#include <fmt/format.h>

namespace engine::app {
namespace {

fs::path resolved(const fs::path& path) {
  std::error_code unreadable;
  const fs::path real = fs::weakly_canonical(path, unreadable);
  if (unreadable) {
    return path;
  }
  return real.has_filename() ? real : real.parent_path();
}

fs::path read_data_folder(SettingsReader& reader) {
  if (auto given = reader.path("ENGINE_DATA_DIR")) {
    return *given;
  }
  if (const auto data_home = reader.path("XDG_DATA_HOME")) {
    return *data_home / "engine";
  }
  if (const auto home = reader.path("HOME")) {
    return *home / ".local/share/engine";
  }
  reader.reject("ENGINE_DATA_DIR", "must be set, since HOME is not");
  return "/";
}

}  // namespace

Places read_places(SettingsReader& reader) {
  Places places{.data_folder = resolved(read_data_folder(reader)), .catalog = reader.path("CATALOG_DIR")};
  places.brain = reader.path("SQLITE_DB_PATH").value_or(places.data_folder / "brain.sqlite");
  for (const fs::path& root : reader.paths("ALLOWED_ROOTS")) {
    places.roots.push_back(resolved(root));
  }
  if (places.roots.empty()) {
    places.roots.push_back(resolved(places.default_root()));
  }
  return places;
}

void check_roots(SettingsReader& reader, const Places& places, const std::optional<fs::path>& dot_env) {
  for (const fs::path& root : places.roots) {
    std::error_code unreadable;
    if (root != places.default_root() && !fs::is_directory(root, unreadable)) {
      reader.reject("ALLOWED_ROOTS", fmt::format("names {}, which is not a folder", root.string()));
    }
  }
  const auto keep_out = [&](const fs::path& path, std::string_view what) {
    if (const auto root = containing_folder(path, places.roots)) {
      reader.reject("ALLOWED_ROOTS", fmt::format("names {}, which holds {} ({}): tools must not reach it",
                                                 root->string(), what, path.string()));
    }
  };
  keep_out(places.brain, "the brain");
  keep_out(places.data_folder, "the data folder with the keys");
  if (dot_env) {
    keep_out(*dot_env, "the .env file that named it");
  }
}

Result<> create_folders(const Places& places) try {
  for (const fs::path& folder : {places.data_folder, places.brain.parent_path()}) {
    if (fs::create_directories(folder)) {
      fs::permissions(folder, fs::perms::owner_all);
    }
  }
  for (const fs::path& root : places.roots) {
    fs::create_directories(root);
  }
  return {};
} catch (const fs::filesystem_error& failure) {
  return fail(ErrorCode::unavailable, fmt::format("cannot create {} (ENGINE_DATA_DIR, SQLITE_DB_PATH): {}",
                                                  failure.path1().string(), failure.code().message()));
}

}  // namespace engine::app
