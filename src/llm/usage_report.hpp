#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"
#include "brain/database.hpp"

namespace engine::llm {

struct UsageRequest {
  std::optional<std::string> task_id;
  /// UTC dates such as "2026-12-25", both included.
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::size_t max_tasks = 100;
};

/// The ledger's `total`, and its lists `by_day`, `by_model`, `by_purpose` and `by_task`, the last with the
/// tasks that used the most tokens first. It may read the whole ledger, so not on the event loop.
Result<json::object> usage_report(brain::Database& database, const UsageRequest& request);

}  // namespace engine::llm
