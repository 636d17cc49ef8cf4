#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

#include "agent/context/cache_monitor.hpp"
#include "base/files.hpp"
#include "catalog/catalog.hpp"
#include "journal/journal.hpp"
#include "llm/herald.hpp"
#include "tools/tool.hpp"
#include "types/event_sink.hpp"

namespace engine {

class Checkpoints;
class Eraser;
class Memory;
class RestrictedFiles;
class Sandbox;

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

/// What every turn works with. All of it outlives the turns.
struct AgentServices {
  AgentSettings settings;
  Executor executor;
  Journal& journal;
  Memory& memory;
  Herald& herald;
  const Catalog& catalog;
  std::vector<ToolSource*> tool_sources;
  EventSink& sink;
  Checkpoints& checkpoints;
  RestrictedFiles& restricted_files;
  WorkerPool& workers;
  Eraser& eraser;
  Sandbox& sandbox;
  /// Given a task's id, returns when its background commands are gone.
  std::function<Async<>(std::string)> stop_jobs;
  /// Given the task's key, in the commit that ends a turn and stores its episodes.
  std::function<void(std::int64_t)> on_remembered;
  CacheMonitor cache_monitor;

  [[nodiscard]] const Secrets& secrets() const { return journal.redactor.secrets(); }
};

}  // namespace engine
