#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/files.hpp"

namespace engine::sandbox {

enum class SandboxMode { full, landlock };
enum class ScrubMode { off, standard, strict };

using Environment = std::map<std::string, std::string>;

/// Every path is absolute.
struct SandboxSettings {
  /// SANDBOX_MODE.
  SandboxMode mode = SandboxMode::full;
  /// SUBPROCESS_SCRUB_MODE; `standard` is spelled "default".
  ScrubMode scrub = ScrubMode::standard;
  /// ALLOWED_ROOTS: at least one, and they exist. Commands start in the first.
  std::vector<fs::path> roots;
  /// SANDBOX_READ_PATHS.
  std::vector<fs::path> read_paths;

  /// What no child may see, even under a read path: ENGINE_DATA_DIR, SQLITE_DB_PATH, the key files and
  /// `.env`. A name also hides its companions, such as NAME-wal and NAME.bak. A folder inside a hidden folder
  /// can still be granted by its own name, as the default root is.
  std::vector<fs::path> hidden;
  /// Holds the /tmp and home of each task: `scratch` in ENGINE_DATA_DIR. Made on first use.
  fs::path scratch_folder;

  /// The Engine's own environment, without what `.env` adds. Children get what the scrub mode leaves of it.
  Environment environment;
  /// The Engine's credentials. A variable that holds one is dropped in every mode, whatever its name.
  std::vector<std::string> credentials;

  // The rest have no setting.

  fs::path helper = program_folder() / "engine-sandbox";
  /// The data that one process may allocate.
  std::uint64_t memory_bytes = 4ULL << 30U;
  /// A task's /tmp and home together.
  std::uint64_t scratch_bytes = 2ULL << 30U;
  /// How often that is measured, while commands run.
  Duration scratch_check_interval = std::chrono::seconds(5);
};

}  // namespace engine::sandbox
