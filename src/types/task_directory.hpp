#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace engine {

/// Lets a module tie its rows to a task without reading the journal's tables.
class TaskDirectory {
 public:
  virtual ~TaskDirectory() = default;

  virtual std::optional<std::int64_t> key_of(std::string_view task_id) = 0;
};

}  // namespace engine
