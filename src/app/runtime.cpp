#include "app/runtime.hpp"

#include <fstream>

#include "app/boot_failure.hpp"
#include "app/key_file.hpp"
#include "app/memory_options.hpp"
#include "base/bytes.hpp"
#include "base/log.hpp"
#include "brain/backup.hpp"
#include "images/image_scaling.hpp"
#include "instructions/server_instructions.hpp"
#include "instructions/skills_in_use.hpp"
#include "instructions/workspace_instructions.hpp"
#include "outcomes/outcomes.hpp"
#include "recall/recall.hpp"
#include "replay/replayer.hpp"
#include "rewind/checkpointing.hpp"
#include "server/routes/routes.hpp"

namespace engine::app {
namespace {

using namespace std::chrono_literals;

std::string boot_id() {
  return read_whole_file("/proc/sys/kernel/random/boot_id").value_or("");
}

catalog::Catalog read_catalog(const Settings& settings) {
  catalog::Catalog catalog = value_or_throw(service::load_checked_catalog(catalog_source(settings)));
  service::log_warnings(catalog);
  return catalog;
}

/// The probe is delayed so that the request which started the Engine is served first.
Async<> probe_soon(sandbox::Sandbox& sandbox, std::stop_token stop) {
  if (co_await sleep_for(50ms, stop)) {
    co_await sandbox.probe();
  }
}

/// Ends the sandboxes that were started ahead for a turn, so that an idle Engine has none.
class SpareSandboxes : public agent::Extension {
 public:
  explicit SpareSandboxes(sandbox::Sandbox& sandbox) : sandbox_(sandbox) {}

  void on_close(agent::Turn& turn) override { sandbox_.drop_spares(turn.log->turn().id); }

 private:
  sandbox::Sandbox& sandbox_;
};

}  // namespace

Runtime::Runtime(EventLoop& loop, Settings settings, const std::shared_ptr<security::Secrets>& secrets,
                 replay::Replayer* replayer)
    : loop_(loop),
      settings_(std::move(settings)),
      secrets_(secrets),
      redactor_(*secrets_),
      sink_(loop.executor(), clock_, redactor_, settings_.telemetry),
      catalog_(read_catalog(settings_)),
      brain_(value_or_throw(brain::Brain::open(settings_.places.brain, workers_, sink_))),
      api_key_(server::keys_in_force(brain_->database(), api_key_digest()), clock_, *secrets_),
      http_(loop.executor()),
      model_client_(value_or_throw(llm::ModelClient::create(
          settings_.llm, catalog_.models, {http_, brain_->database(), clock_, sink_, *secrets_}))),
      sandbox_(loop.executor(), settings_.sandbox, &webhooks_),
      journal_(*brain_, clock_, redactor_, boot_id(), &webhooks_),
      memory_(*brain_, clock_, redactor_, sink_,
              memory_options(settings_.memory, catalog_, http_, model_client_.get())),
      checkpoints_(loop.executor(), *brain_, journal_.tasks, clock_, sandbox_,
                   settings_.places.data_folder / "checkpoints", settings_.agent.checkpoint_lifetime),
      web_services_{.settings = settings_.web,
                    .http = http_,
                    .workers = workers_,
                    .addresses = policy_.addresses(),
                    .vouched_urls = builtins::VouchedUrls(journal_),
                    .page_reader = builtins::PageReader(loop.executor())},
      connectors_(open_connectors(
          settings_, {loop.executor(), clock_, workers_, http_, sandbox_, *secrets_, catalog_, &webhooks_},
          brain_->database(), address_)),
      router_(routes(), api_key_, tokens_, settings_.server.cors_origins, redactor_),
      server_(loop.executor(), router_, settings_.server.max_connections) {
  extensions_.push_back(&memory_follower_);
  add_extension<rewind::Checkpointing>(checkpoints_);
  // A hook may block a message, so hooks come before all that reads one.
  extensions_.push_back(&hooks_);
  add_extension<outcomes::Outcomes>(unattended_commands_, workers_);
  add_extension<images::ImageScaling>(sandbox_);
  add_extension<recall::Recall>(memory_, journal_);
  add_extension<instructions::ServerInstructions>(*connectors_);
  add_extension<instructions::WorkspaceInstructions>(workers_);
  add_extension<instructions::SkillsInUse>();
  add_extension<SpareSandboxes>(sandbox_);
  extensions_.insert(extensions_.end(), {&withholding_, &attachments_, &planning_, &eraser_, &learning_});
  if (replayer != nullptr) {
    extensions_.push_back(&replayer->referee());
    registry_.add(*replayer);
  }
  for (tools::ToolSource* source : std::initializer_list<tools::ToolSource*>{
           &builtin_tools_, &file_search_, &web_tools_, &memory_tools_, &planning_, &delegate_, &skills_,
           &custom_tools_, connectors_.get()}) {
    registry_.add(*source);
  }
  memory_.add_bundle_section(stored_skills_);
  sink_.open(*brain_, journal_.tasks);
}

Runtime::~Runtime() {
  sink_.close();
  file_search_.stop();
  loop_.abandon_work();
}

std::string Runtime::start(FileDescriptor socket) {
  address_ = value_or_throw(socket.is_open() ? server_.listen(std::move(socket))
                                             : server_.listen(settings_.server.host, settings_.server.port));
  std::ofstream(settings_.places.address_file()) << address_;
  background_.spawn(recover_disk());
  checkpoints_.start();
  withholding_.start(journal_);
  webhooks_.start();
  background_.spawn(eraser_.run(background_.token()));
  // Reading hundreds of stored definitions would hold the event loop in the first turn.
  stored_skills_.all();
  custom_tools_.all();
  memory_follower_.start();
  coordinator_.resume_open_turns();
  background_.spawn(probe_soon(sandbox_, background_.token()));
  background_.spawn(memory_.run(background_.token()));
  background_.spawn(file_search_.run(background_.token()));
  background_.spawn(learning_.run(background_.token()));
  background_.spawn(pruner_.run(background_.token()));
  background_.spawn(idle_memory_.run(background_.token()));
  brain::remove_backup_draft(*brain_);
  return address_;
}

Async<> Runtime::recover_disk() {
  co_await sandbox_.recover();
  reserve_.start(status_);
}

Async<bool> Runtime::wait_until_idle(Duration duration, std::stop_token stop) {
  while (co_await server_.wait_until_unused(duration, stop)) {
    const auto work = status_.work_under_way(duration);
    if (!work) {
      server_.stop_accepting();
      co_return true;
    }
    log::debug("app", "not idle", {.extra = {{"work", *work}}});
  }
  co_return false;
}

Async<> Runtime::drain() {
  co_await coordinator_.drain(24s);
  sandbox_.save_unread_output();
  StopScope last_second(loop_.executor(), {});
  last_second.stop_after(1s);
  background_.cancel();
  std::vector<Async<>> endings;
  endings.push_back(background_.join(last_second.token()));
  endings.push_back(server_.close(1s));
  endings.push_back(connectors_->shut_down(last_second.token()));
  endings.push_back(webhooks_.shut_down(last_second.token()));
  co_await run_together(std::move(endings));
  // This comes last, since the work that has just been stopped has spans too.
  StopScope last_export(loop_.executor(), {});
  last_export.stop_after(2s);
  co_await sink_.send_last_spans(last_export.token());
}

replay::Stage Runtime::stage() {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): only a replay changes the jobs from outside.
  return {service_, catalog_, custom_tools_, stored_skills_, const_cast<sandbox::Jobs&>(sandbox_.jobs())};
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
      value_or_throw(read_or_create_key(settings_.places.api_key_file(), to_hex(random_bytes(32))));
  secrets_->add(key);
  settings_.sandbox.credentials.push_back(key);
  return sha256(key);
}

server::Routes Runtime::routes() {
  server::Routes routes;
  server::add_health_route(routes, status_);
  server::add_turn_routes(routes, service_);
  server::add_ag_ui_route(routes, service_, workers_);
  server::add_ai_sdk_routes(routes, service_, workers_);
  server::add_hitl_routes(routes, service_, redactor_);
  server::add_rule_routes(routes, service_, redactor_);
  server::add_secret_routes(routes, vault_);
  server::add_webhook_routes(routes, webhooks_);
  server::add_token_routes(routes, tokens_, service_);
  server::add_task_routes(routes, service_, redactor_);
  server::add_rewind_route(routes, service_, redactor_);
  server::add_context_route(routes, service_, redactor_, workers_);
  server::add_diff_route(routes, differ_, workers_);
  server::add_learning_routes(routes, learning_, redactor_);
  server::add_memory_routes(routes, memory_, eraser_, redactor_);
  server::add_memory_item_routes(routes, memory_, journal_);
  server::add_asset_routes(routes, *connectors_);
  server::add_catalog_routes(routes, catalog_reloader_);
  server::add_skill_routes(routes, skills_, redactor_);
  server::add_tool_routes(routes, registry_, custom_tools_, rpc_, redactor_);
  server::add_job_routes(routes, service_, sandbox_.jobs(), redactor_);
  server::add_file_routes(routes, sandbox_.roots(), workers_, policy_, redactor_);
  server::add_key_route(routes, api_key_,
                        {settings_.server.min_overlap_seconds, settings_.server.max_overlap_seconds}, *brain_,
                        sink_);
  server::add_backup_route(routes, *brain_, workers_, sink_);
  server::add_observability_routes(routes, sink_, *brain_, redactor_, status_);
  server::add_openapi_route(routes, workers_);
  server::open_reserve_for_deletes(routes, reserve_);
  idle_memory_.watch(routes);
  server::count_requests(routes, sink_.metrics());
  return routes;
}

}  // namespace engine::app
