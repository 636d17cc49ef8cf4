#pragma once

#include <string>
#include <vector>

#include "brain/database.hpp"

namespace engine::permissions {

/// The table of the hosts that each task's commands were allowed to reach. Rows are deleted with their task.
class ReachedHosts {
 public:
  explicit ReachedHosts(brain::Database& database) : database_(database) {}

  /// `message` is the task's newest.
  void add(std::int64_t task, std::int64_t message, std::string_view host);
  /// The hosts reached at or after `message`, sorted by name.
  std::vector<std::string> since(std::int64_t task, std::int64_t message);
  /// Gives the hosts of one of the source's messages to its copy in the fork.
  void copy_to_fork(std::int64_t source, std::int64_t message, std::int64_t fork, std::int64_t copy);

 private:
  brain::Database& database_;
};

}  // namespace engine::permissions
