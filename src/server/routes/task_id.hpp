#pragma once

#include <string>

#include "base/fields.hpp"

namespace engine::server {

inline std::string read_task_id(Fields& fields, std::string_view name = "task_id") {
  std::string task_id = fields.required_string(name);
  if (task_id.size() > 512) {
    fields.reject(name, "must be at most 512 bytes");
  }
  return task_id;
}

}  // namespace engine::server
