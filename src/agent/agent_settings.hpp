#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/files.hpp"

namespace engine::agent {

struct AgentSettings {
  std::vector<fs::path> allowed_roots;
  std::size_t max_concurrent_turns = 1024;
  std::int64_t max_steps = 200;
  std::size_t max_parallel_calls = 10;
  Duration event_lifetime = std::chrono::hours(3);
  Duration request_lifetime = std::chrono::hours(72);
  Duration heartbeat_interval = std::chrono::seconds(15);
  /// Zero if no files are kept for a rewind.
  Duration checkpoint_lifetime = std::chrono::weeks(1);
  bool continue_past_max_tokens = false;
  bool reactive_compaction = true;
  bool monitor_cache = true;
  /// The IANA name in TZ. Empty: the zone that the C library finds.
  std::string timezone;
  /// False where commands have neither a network nor a /tmp of their own.
  bool sandbox_has_namespaces = true;
};

}  // namespace engine::agent
