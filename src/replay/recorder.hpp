#pragma once

#include "catalog/catalog.hpp"
#include "replay/recorded_turns.hpp"
#include "sandbox/sandbox_settings.hpp"
#include "security/fernet.hpp"
#include "security/secrets.hpp"

namespace engine::replay {

/// The Engine whose task is recorded. Nothing of it is changed.
struct RecordedEngine {
  brain::Database& database;
  const catalog::Catalog& catalog;
  const std::vector<fs::path>& roots;
  fs::path checkpoints;
  /// It has the credentials among the settings, and gets those in the brain.
  security::Secrets& secrets;
  security::Fernet fernet;
  /// What a connector's entry can name.
  const sandbox::Environment& variables;
};

/// The task's ended turns, masked as a view. `included` are further files and folders to put in.
Result<Recording> record(const RecordedEngine& engine, const std::string& task_id,
                         std::vector<fs::path> included, Notes& notes);

/// Whether anything in the catalog's folder has been written since the recording's first turn began.
bool has_changed_since(const fs::path& catalog, const Recording& recording);

/// If this is the brain that the task was recorded from, gives the recording today's stored tools and skills,
/// and the rules that were stored since. Returns whether it is.
bool update_from(brain::Database& database, Recording& recording);

}  // namespace engine::replay
