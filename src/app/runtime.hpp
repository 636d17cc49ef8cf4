#pragma once

// app/ exists so that no other module reads the environment or constructs its own dependencies. It loads the
// settings, wires the modules together, and runs the process from start-up to shutdown.

#include <memory>
#include <string>

#include "agent/coordinator.hpp"
#include "agent/delegate_tool.hpp"
#include "agent/loop.hpp"
#include "app/idle_memory.hpp"
#include "app/memory_options.hpp"
#include "app/open_connectors.hpp"
#include "app/policy_settings.hpp"
#include "app/pruner.hpp"
#include "app/settings/settings.hpp"
#include "base/event_loop.hpp"
#include "brain/checkpointer.hpp"
#include "brain/disk_reserve.hpp"
#include "brain/log_batching.hpp"
#include "builtins/builtin_tools.hpp"
#include "builtins/web/web_tools.hpp"
#include "connectors/connectors.hpp"
#include "file_search/file_search.hpp"
#include "hooks/hooks.hpp"
#include "learning/learning_centre.hpp"
#include "memory/memory.hpp"
#include "net/http_client.hpp"
#include "observability/telemetry.hpp"
#include "permissions/policy.hpp"
#include "planning/planning.hpp"
#include "recall/forgetting/eraser.hpp"
#include "recall/memory_tools.hpp"
#include "rewind/differ.hpp"
#include "rewind/rewinder.hpp"
#include "sandbox/network/gateway.hpp"
#include "server/http_server.hpp"
#include "service/catalog_reloader.hpp"
#include "service/service.hpp"
#include "service/status.hpp"
#include "skills/custom_tools.hpp"
#include "skills/rpc.hpp"
#include "vault/vault.hpp"
#include "webhooks/webhooks.hpp"
#include "withholding/withholding.hpp"

namespace engine::replay {
class Replayer;
struct Stage;
}  // namespace engine::replay

namespace engine::app {

/// The composition root: every part of a serving Engine, each after those it uses. Throws BootFailure.
class Runtime {
 public:
  /// `secrets` holds the credentials among the settings. With a `replayer`, this is the Engine of a replay,
  /// which is never started.
  Runtime(EventLoop& loop, Settings settings, const std::shared_ptr<security::Secrets>& secrets,
          replay::Replayer* replayer = nullptr);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  /// Listens, on `socket` if that is open, resumes the open turns, and returns the address.
  std::string start(FileDescriptor socket);
  /// Returns, no longer accepting clients, once none has been connected for `duration` and nothing runs.
  /// False on `stop`.
  Async<bool> wait_until_idle(Duration duration, std::stop_token stop);
  /// Lets running turns finish for up to 25 s. The rest resume at the next start.
  Async<> drain();

  replay::Stage stage();

 private:
  template <class Kind>
  void add_extension(auto&... services) {
    extensions_.push_back(own_extensions_.emplace_back(std::make_unique<Kind>(services...)).get());
  }
  std::string api_key_digest();
  Async<> recover_disk();
  server::Routes routes();

  EventLoop& loop_;
  Settings settings_;
  std::shared_ptr<security::Secrets> secrets_;
  security::Redactor redactor_;
  Clock clock_;
  observability::Telemetry sink_;
  WorkerPool& workers_ = workers_of(loop_.executor());
  catalog::Catalog catalog_;
  brain::DiskReserve reserve_{loop_.executor(), settings_.places.brain};
  brain::LogBatching log_batching_;
  std::unique_ptr<brain::Brain> brain_;
  brain::Checkpointer checkpointer_{loop_.executor(), *brain_, reserve_};
  server::ApiKey api_key_;
  server::Tokens tokens_{brain_->database(), api_key_, clock_};
  net::HttpClient http_;
  webhooks::Webhooks webhooks_{
      {loop_.executor(), clock_, http_, sink_, webhooks::receiver_addresses(settings_.network_allowlist)},
      brain_->database(),
      load_fernet(settings_, *secrets_),
      *secrets_};
  std::unique_ptr<llm::ModelClient> model_client_;
  sandbox::Sandbox sandbox_;
  journal::Journal journal_;
  memory::Memory memory_;
  workspace::Checkpoints checkpoints_;
  permissions::Policy policy_{journal_, workers_, policy_settings(settings_), sink_};
  vault::Vault vault_{brain_->database(), load_fernet(settings_, *secrets_), *secrets_, clock_};
  sandbox::Gateway gateway_{http_, net::TcpClient(loop_.executor()), policy_.addresses(), vault_,
                            sandbox::Trust(settings_.places.data_folder / "trust",
                                           path_in_environment(settings_, "SSL_CERT_FILE"))};
  builtins::UnattendedCommands unattended_commands_{sandbox_, gateway_, policy_};

  agent::Extensions extensions_;
  /// Those that nothing else refers to.
  std::vector<std::unique_ptr<agent::Extension>> own_extensions_;
  hooks::Hooks hooks_{settings_.hooks, unattended_commands_, gateway_, policy_, *secrets_};
  withholding::Withholding withholding_{sandbox_.roots(), *secrets_, workers_};
  attachments::Attachments attachments_{sandbox_, *model_client_, *secrets_, withholding_, workers_};
  planning::Planning planning_{journal_, memory_, *model_client_};
  recall::Eraser eraser_{memory_, journal_, sandbox_, workers_, sink_, extensions_};
  learning::LearningCentre learning_{journal_, memory_, *model_client_, sink_,
                                     settings_.memory.batch_interval};

  tools::ToolRegistry registry_;
  builtins::BuiltinTools builtin_tools_{sandbox_, gateway_};
  file_search::FileSearch file_search_{
      sandbox_, settings_.places.data_folder / "file-index",
      settings_.memory.embeds_files ? make_embedder(http_, *settings_.memory.embedding, model_client_.get())
                                    : nullptr,
      redactor_};
  builtins::WebServices web_services_;
  builtins::WebTools web_tools_{web_services_};
  recall::MemoryTools memory_tools_{memory_, journal_, eraser_};
  agent::DelegateSource delegate_{catalog_};
  skills::ScriptRunner script_runner_{sandbox_, workers_, settings_.places.data_folder / "running-skills"};
  skills::StoredSkills stored_skills_{brain_->database(), *secrets_};
  skills::SkillLibrary skills_{catalog_, stored_skills_, script_runner_};
  skills::CustomTools custom_tools_{catalog_,       brain_->database(), *secrets_, skills_,
                                    script_runner_, gateway_,           registry_};
  std::string address_;
  std::unique_ptr<connectors::Connectors> connectors_;
  tools::ToolExecutor tool_executor_{registry_, policy_, workers_, *secrets_, sink_, clock_};
  skills::Rpc rpc_{registry_, tool_executor_, hooks_, *model_client_, *secrets_};

  agent::Intake intake_{settings_.agent, catalog_, *model_client_, journal_, extensions_};
  agent::Loop turn_loop_{settings_.agent, catalog_,    *model_client_, registry_,
                         tool_executor_,  extensions_, sink_};
  agent::Coordinator coordinator_{loop_.executor(), settings_.agent, journal_,
                                  intake_,          turn_loop_,      registry_};
  rewind::MemoryFollower memory_follower_{loop_.executor(), journal_, memory_.forgetting(), extensions_};
  rewind::Rewinder rewinder_{coordinator_, journal_, memory_follower_, checkpoints_, sandbox_};
  rewind::Differ differ_{journal_, checkpoints_, policy_, catalog_, workers_};
  Pruner pruner_{journal_, memory_.working(), sink_, settings_};
  IdleMemory idle_memory_{*brain_, coordinator_, sink_};
  TaskGroup background_{loop_.executor()};

  service::Service service_{coordinator_, intake_,   attachments_, journal_,
                            eraser_,      rewinder_, policy_,      vault_};
  service::Status status_{*brain_,      *model_client_, sandbox_,  memory_,
                          *connectors_, coordinator_,   learning_, webhooks_};
  service::CatalogReloader catalog_reloader_{
      catalog_, catalog_source(settings_), {*model_client_, delegate_, policy_, hooks_}, workers_, sink_};
  server::Router router_;
  server::HttpServer server_;
};

}  // namespace engine::app
