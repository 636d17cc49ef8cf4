#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/fields.hpp"
#include "types/effort.hpp"
#include "types/permission_settings.hpp"
#include "types/span.hpp"

namespace engine::journal {

struct Budget {
  std::optional<std::int64_t> max_steps;
  std::optional<std::int64_t> max_tokens;
  std::optional<double> max_seconds;
  std::optional<double> max_usd;
};

/// What must hold before a turn is done. At least one of the first two is given.
struct WantedOutcome {
  std::optional<std::string> check_command;
  std::optional<std::string> rubric;
  std::int64_t max_iterations = 3;
  /// For each run of the command.
  double timeout_seconds = 600;
};

/// What a request asked of its turn, beyond the message.
struct TurnOptions {
  /// Empty means the agent's model.
  std::string model;
  std::optional<Effort> effort;
  std::optional<double> temperature;
  std::optional<std::int64_t> max_output_tokens;
  /// No planning.
  bool direct = false;
  /// Nobody is there to answer: whatever would ask is refused.
  bool unattended = false;
  /// Patterns for the names of tools that need no permission.
  std::vector<std::string> preapproved;
  PermissionSettings permissions;
  std::optional<WantedOutcome> outcome;
  Budget budget;
  std::optional<json::object> output_schema;
  /// Definitions of tools that the client runs itself.
  json::array client_tools;
  /// Calls with effects wait while no client follows the turn.
  bool needs_client = false;
  /// A route sets it with `server::trace_headers_of`.
  TraceHeaders caller;
  /// A token for this task started the turn, and not the key's holder.
  bool by_token = false;
};

/// Options are stored under the names that `POST /execute` takes, so one reader serves both.
TurnOptions read_turn_options(Fields& fields);
json::object to_json(const TurnOptions& options);

}  // namespace engine::journal
