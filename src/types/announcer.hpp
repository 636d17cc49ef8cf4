#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "types/event.hpp"

namespace engine {

struct EndedJob {
  /// Empty outside a task.
  std::string_view task_id;
  std::string_view job_id;
  std::string_view status;
  std::optional<int> exit_code;
};

/// Is told of what a product's backend may want to hear without asking. Call it on the event loop.
class Announcer {
 public:
  virtual ~Announcer() = default;

  // These are called inside the commit that stores what has happened, and may throw StorageError.
  virtual void events_stored(std::string_view task_id, std::span<const Envelope> events) = 0;
  virtual void connection_expired(std::string_view ref_id, std::string_view server_name) = 0;

  // A job has no commit of its own. These never throw.
  virtual void job_started(std::string_view task_id, std::string_view job_id) = 0;
  virtual void job_ended(const EndedJob& job) = 0;
};

}  // namespace engine
