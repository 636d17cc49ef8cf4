#pragma once

// An operator's commands. Each works on the brain itself, so an Engine need not be running. They throw what
// `main` is to print.

#include <optional>
#include <string>

#include "app/settings/dot_env.hpp"

namespace engine::cli::operate {

struct UsageOptions {
  /// day, model, purpose or task.
  std::string by = "day";
  std::optional<std::string> task_id;
  std::optional<std::string> from;
  std::optional<std::string> to;
  bool as_json = false;
};

void usage(const app::Variables& environment, const UsageOptions& options);
void trace(const app::Variables& environment, const std::string& task_id, bool as_json);

void backup(const app::Variables& environment, const std::string& file);
/// Refuses while an Engine has the brain.
void restore(const app::Variables& environment, const std::string& file);

}  // namespace engine::cli::operate
