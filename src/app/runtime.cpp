#include "app/runtime.hpp"

#include <fstream>

#include <sys/stat.h>

#include "app/boot_failure.hpp"
#include "app/catalog_check.hpp"
#include "app/key_file.hpp"
#include "app/memory_options.hpp"
#include "app/open_connectors.hpp"
#include "base/bytes.hpp"
#include "base/log.hpp"
#include "base/version.hpp"
#include "brain/live_backup.hpp"
#include "server/openapi.hpp"
#include "server/routes/admin_routes.hpp"
#include "server/routes/ag_ui_route.hpp"
#include "server/routes/asset_routes.hpp"
#include "server/routes/catalog_routes.hpp"
#include "server/routes/deletion_reserve.hpp"
#include "server/routes/file_routes.hpp"
#include "server/routes/health_route.hpp"
#include "server/routes/hitl_routes.hpp"
#include "server/routes/learning_routes.hpp"
#include "server/routes/memory_routes.hpp"
#include "server/routes/observability_routes.hpp"
#include "server/routes/rewind_route.hpp"
#include "server/routes/skill_routes.hpp"
#include "server/routes/task_routes.hpp"
#include "server/routes/tool_routes.hpp"
#include "server/routes/turn_routes.hpp"

namespace engine {
namespace {

using namespace std::chrono_literals;

std::string boot_id() {
  return read_whole_file("/proc/sys/kernel/random/boot_id").value_or("");
}

Result<Catalog> read_catalog(const Places& places) {
  auto catalog = load_checked_catalog(places);
  if (catalog) {
    for (const std::string& warning : catalog->warnings) {
      log::warning("catalog", warning);
    }
  }
  return catalog;
}

bool is_on_same_volume(const fs::path& first, const fs::path& second) {
  struct stat one{};
  struct stat other{};
  return stat(first.c_str(), &one) == 0 && stat(second.c_str(), &other) == 0 && one.st_dev == other.st_dev;
}

/// The request that woke the Engine goes first.
Async<> probe_soon(Sandbox& sandbox) {
  co_await sleep_for(50ms);
  co_await sandbox.probe();
}

}  // namespace

Runtime::Runtime(EventLoop& loop, Settings settings, const std::shared_ptr<Secrets>& secrets)
    : loop_(loop),
      settings_(std::move(settings)),
      secrets_(secrets),
      redactor_(*secrets_),
      sink_(loop.executor(), clock_, redactor_, settings_.raven),
      catalog_(or_stop_boot(read_catalog(settings_.places))),
      brain_(or_stop_boot(Brain::open(settings_.places.brain, workers_, sink_))),
      api_key_(keys_in_force(brain_->database(), api_key_digest()), clock_, *secrets_),
      http_(loop.executor()),
      herald_(or_stop_boot(Herald::create(settings_.llm, catalog_.models,
                                          {http_, brain_->database(), clock_, sink_, *secrets_}))),
      sandbox_(loop.executor(), settings_.sandbox),
      journal_(*brain_, clock_, redactor_, boot_id()),
      memory_(*brain_, clock_, redactor_, sink_,
              memory_options(settings_.memory, catalog_, http_, herald_.get())),
      checkpoints_(loop.executor(), brain_->database(), clock_, sandbox_,
                   settings_.places.data_folder / "checkpoints", settings_.agent.checkpoint_lifetime),
      web_services_{.settings = settings_.web,
                    .http = http_,
                    .workers = workers_,
                    .addresses = policy_.addresses(),
                    .vouched_urls = VouchedUrls(journal_),
                    .page_reader = PageReader(loop.executor())},
      connectors_(open_connectors(
          settings_, {loop.executor(), clock_, workers_, http_, sandbox_, *secrets_, catalog_.mcp_servers},
          brain_->database(), address_)),
      router_(routes(), api_key_, settings_.server.cors_origins, redactor_),
      server_(loop.executor(), router_) {
  extensions_ = {&checkpointing_, &image_scaling_, &recall_, &instructions_,
                 &withholding_,   &planning_,      &eraser_, &learning_};
  for (ToolSource* source :
       std::initializer_list<ToolSource*>{&builtin_tools_, &web_tools_, &memory_tools_, &planning_,
                                          &delegate_, &skills_, &custom_tools_, connectors_.get()}) {
    registry_.add(*source);
  }
  memory_.add_bundle_section(stored_skills_);
  open_raven();
}

Runtime::~Runtime() {
  sink_.close();
  workers_.stop();
  loop_.abandon_work();
}

std::string Runtime::start(FileDescriptor socket) {
  address_ = or_stop_boot(socket.is_open() ? server_.listen(std::move(socket))
                                           : server_.listen(settings_.server.host, settings_.server.port));
  std::ofstream(settings_.places.address_file()) << address_;
  spawn(loop_.executor(), recover_disk());
  checkpoints_.start();
  withholding_.start(journal_);
  coordinator_.resume_open_turns();
  spawn(loop_.executor(), probe_soon(sandbox_));
  spawn(loop_.executor(), memory_.run({}));
  spawn(loop_.executor(), learning_.run());
  spawn(loop_.executor(), pruner_.run());
  remove_backup_draft(*brain_);
  return address_;
}

Async<> Runtime::recover_disk() {
  co_await sandbox_.recover();
  // The reserve bridges a fill that the Engine can mend: by trimming a task's folders, or by a turn that
  // removes files from a root.
  reserve_.start(brain_->database(), [this] {
    const auto is_beside_brain = [this](const fs::path& root) {
      return is_on_same_volume(root, brain_->file());
    };
    return sandbox_.is_busy() || std::ranges::any_of(sandbox_.roots(), is_beside_brain);
  });
}

Async<bool> Runtime::wait_until_idle(Duration duration, std::stop_token stop) {
  while (co_await server_.wait_until_unused(duration, stop)) {
    const auto work = work_under_way();
    if (!work) {
      server_.stop_accepting();
      co_return true;
    }
    log::debug("app", "not idle", {.extra = {{"work", *work}}});
  }
  co_return false;
}

std::optional<std::string_view> Runtime::work_under_way() const {
  if (coordinator_.is_busy()) {
    return "turn";
  }
  if (sandbox_.has_running_jobs()) {
    return "job";
  }
  if (learning_.is_busy()) {
    return "batch";
  }
  // An embedder that is down must not keep a whole fleet awake.
  if (const auto status = memory_.embedding_status(); status && status->pending > 0 && !status->problem) {
    return "embedding";
  }
  return std::nullopt;
}

Async<> Runtime::drain() {
  co_await coordinator_.drain(24s);
  StopScope last_second(loop_.executor(), {});
  last_second.stop_after(1s);
  std::vector<Async<>> endings;
  endings.push_back(server_.close(1s));
  endings.push_back(connectors_->rest(last_second.token()));
  co_await run_together(std::move(endings));
}

std::string Runtime::api_key_digest() {
  const ServerSettings& server = settings_.server;
  if (server.key_digest) {
    return *server.key_digest;
  }
  if (server.api_key) {
    return sha256(*server.api_key);
  }
  const std::string key =
      or_stop_boot(read_or_create_key(settings_.places.api_key_file(), to_hex(random_bytes(32))));
  secrets_->add(key);
  settings_.sandbox.credentials.push_back(key);
  return sha256(key);
}

Async<Result<>> Runtime::reload_catalog() {
  const auto lock = co_await reloads_.lock();
  auto catalog = co_await workers_.run([this] { return read_catalog(settings_.places); });
  if (!catalog) {
    sink_.report(
        {.kind = "catalog_reload_failed", .level = log::Level::warning, .fields = to_json(catalog.error())});
    co_return std::unexpected(catalog.error());
  }
  catalog_ = std::move(*catalog);
  herald_->set_model_table(catalog_.models);
  delegate_.follow(catalog_);
  sink_.report({.kind = "catalog_reload", .fields = {{"warnings", catalog_.warnings.size()}}});
  co_return Result<>();
}

Routes Runtime::routes() {
  Routes routes;
  add_health_route(routes, [this] { return subsystems(); });
  add_turn_routes(routes, coordinator_);
  add_ag_ui_route(routes, coordinator_, intake_, journal_);
  add_hitl_routes(routes, coordinator_, redactor_);
  add_task_routes(routes, coordinator_, journal_, memory_.working(), eraser_, rewinder_);
  add_rewind_route(routes, rewinder_, redactor_);
  add_learning_routes(routes, learning_, redactor_);
  add_memory_routes(routes, memory_, eraser_, redactor_);
  add_asset_routes(routes, *connectors_);
  add_catalog_routes(routes, catalog_, [this] { return reload_catalog(); });
  add_skill_routes(routes, skills_, redactor_);
  add_tool_routes(routes, registry_, custom_tools_, rpc_, redactor_);
  add_file_routes(routes, sandbox_.roots(), workers_);
  add_key_route(routes, api_key_,
                {settings_.server.min_overlap_seconds, settings_.server.max_overlap_seconds}, *brain_, sink_);
  add_backup_route(routes, *brain_, workers_, sink_);
  add_observability_routes(routes, sink_, *brain_, redactor_, [this] { return readings(); });
  add_openapi_route(routes, workers_);
  open_reserve_for_deletes(routes, reserve_);
  count_requests(routes, sink_.metrics());
  return routes;
}

json::object Runtime::subsystems() {
  return {{"database", brain_->database().last_write_failed() ? "degraded" : "ok"},
          {"llm_provider", herald_->status().state},
          {"asset_directory", connectors_->is_healthy() ? "ok" : "degraded"},
          {"sandbox", name_of(sandbox_.status().state)}};
}

void Runtime::open_raven() {
  sink_.open({.brain = *brain_,
              .find_task =
                  [this](std::string_view id) {
                    return journal_.tasks.find(id).transform([](const Task& task) { return task.key; });
                  },
              .on_activity = [this] { pruner_.look_again(); }});
}

std::vector<raven::Reading> Runtime::readings() {
  const auto bytes = brain_->database().query_integer(
      "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
  std::vector<raven::Reading> readings{
      {"engine_build_info", "The release.", 1, {{"version", std::string(engine_version())}}},
      {"engine_open_turns", "Turns that run or wait.", static_cast<double>(coordinator_.open_turns())},
      {"engine_pending_requests", "Requests that wait for an answer.",
       static_cast<double>(coordinator_.pending_requests().size())},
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

}  // namespace engine
