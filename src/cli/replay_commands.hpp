#pragma once

// `engine record` and `engine replay`. Both work whether or not an Engine is serving.

#include <string>
#include <vector>

#include "app/settings/dot_env.hpp"

namespace engine::cli {

struct RecordOptions {
  std::string task_id;
  /// "-" is standard output.
  std::string file = "-";
  std::vector<std::string> included;
  bool skips_trial = false;
};

/// Throws what `main` is to print.
void record_command(const app::Variables& environment, const RecordOptions& options);
/// Returns the exit status: 0 if all is as recorded, 1 for a difference, and 2 if a file could not be
/// replayed.
int replay_command(const app::Variables& environment, const std::vector<std::string>& files);

}  // namespace engine::cli
