#include "service/status.hpp"

#include <sys/stat.h>

#include "base/version.hpp"
#include "sandbox/jobs.hpp"
#include "webhooks/webhooks.hpp"

namespace engine::service {
namespace {

bool is_on_same_volume(const fs::path& first, const fs::path& second) {
  struct stat one{};
  struct stat other{};
  return stat(first.c_str(), &one) == 0 && stat(second.c_str(), &other) == 0 && one.st_dev == other.st_dev;
}

}  // namespace

json::object Status::subsystems() const {
  return {{"database", brain_.database().last_write_failed() ? "degraded" : "ok"},
          {"llm_provider", models_.status().state},
          {"asset_directory", connectors_.is_healthy() ? "ok" : "degraded"},
          {"sandbox", name_of(sandbox_.status().state)}};
}

std::vector<observability::Reading> Status::readings() const {
  const auto bytes = brain_.database().query_integer(
      "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
  std::vector<observability::Reading> readings{
      {"engine_build_info", "The release.", 1, {{"version", std::string(engine_version())}}},
      {"engine_open_turns", "Turns that run or wait.", static_cast<double>(coordinator_.open_turns())},
      {"engine_pending_requests", "Requests that wait for an answer.",
       static_cast<double>(coordinator_.pending_requests().size())},
      {"engine_pending_webhook_deliveries", "Deliveries that wait in the outbox.",
       static_cast<double>(webhooks_.count_pending())},
      {"engine_brain_bytes", "The size of the brain, without its log.",
       static_cast<double>(bytes.value_or(0))}};
  for (const auto& [name, state] : subsystems()) {
    readings.push_back({"engine_subsystem_ok",
                        "1 if /health has the subsystem as ok.",
                        state == "ok" ? 1.0 : 0.0,
                        {{"subsystem", std::string(name)}}});
  }
  return readings;
}

std::optional<std::string_view> Status::work_under_way(Duration idle_time) const {
  if (coordinator_.is_busy()) {
    return "turn";
  }
  if (sandbox_.jobs().any_running()) {
    return "job";
  }
  if (learning_.is_busy()) {
    return "batch";
  }
  if (webhooks_.is_busy(idle_time)) {
    return "webhook";
  }
  // An embedder that is down must not keep a whole fleet awake.
  if (const auto status = memory_.embedding_status(); status && status->pending > 0 && !status->problem) {
    return "embedding";
  }
  return std::nullopt;
}

// The Engine frees space by trimming a task's folders, or by a turn that removes files from a root.
bool Status::can_reclaim_space() const {
  const auto is_beside_brain = [this](const fs::path& root) {
    return is_on_same_volume(root, brain_.file());
  };
  return sandbox_.is_busy() || std::ranges::any_of(sandbox_.roots(), is_beside_brain);
}

}  // namespace engine::service
