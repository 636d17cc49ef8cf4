#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "types/workspace.hpp"

namespace engine {

/// Lets a module tie its rows to a task without reading the journal's tables.
class TaskDirectory {
 public:
  virtual ~TaskDirectory() = default;

  virtual std::optional<std::int64_t> key_of(std::string_view task_id) = 0;
  /// Nothing is chosen for a task that has been deleted.
  virtual WorkspaceChoice workspace_of(std::int64_t task) = 0;
};

}  // namespace engine
