#pragma once

#include <memory>
#include <string>

#include "agent/coordinator.hpp"
#include "agent/delegate_tool.hpp"
#include "agent/loop.hpp"
#include "app/pruner.hpp"
#include "app/settings/settings.hpp"
#include "base/async_mutex.hpp"
#include "base/event_loop.hpp"
#include "brain/disk_reserve.hpp"
#include "builtins/builtin_tools.hpp"
#include "builtins/web/web_tools.hpp"
#include "connectors/connectors.hpp"
#include "images/image_scaling.hpp"
#include "instructions/workspace_instructions.hpp"
#include "learning/learning_centre.hpp"
#include "memory/memory.hpp"
#include "net/http_client.hpp"
#include "observability/raven.hpp"
#include "permissions/policy.hpp"
#include "planning/planning.hpp"
#include "recall/forgetting/eraser.hpp"
#include "recall/memory_tools.hpp"
#include "recall/recall.hpp"
#include "rewind/checkpointing.hpp"
#include "rewind/rewinder.hpp"
#include "sandbox/network/gateway.hpp"
#include "server/http_server.hpp"
#include "skills/custom_tools.hpp"
#include "skills/rpc.hpp"
#include "withholding/withholding.hpp"

namespace engine {

/// The composition root: every part of a serving Engine, each after those it uses. Throws BootFailure.
class Runtime {
 public:
  /// `secrets` holds the credentials among the settings.
  Runtime(EventLoop& loop, Settings settings, const std::shared_ptr<Secrets>& secrets);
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

 private:
  std::string api_key_digest();
  Async<> recover_disk();
  Async<Result<>> reload_catalog();
  [[nodiscard]] std::optional<std::string_view> work_under_way() const;
  Routes routes();
  json::object subsystems();
  void open_raven();
  std::vector<raven::Reading> readings();

  EventLoop& loop_;
  Settings settings_;
  std::shared_ptr<Secrets> secrets_;
  Redactor redactor_;
  Clock clock_;
  Raven sink_;
  WorkerPool workers_;
  Catalog catalog_;
  AsyncMutex reloads_;
  DiskReserve reserve_{loop_.executor(), settings_.places.brain};
  std::unique_ptr<Brain> brain_;
  ApiKey api_key_;
  HttpClient http_;
  std::unique_ptr<Herald> herald_;
  Sandbox sandbox_;
  Journal journal_;
  Memory memory_;
  Checkpoints checkpoints_;
  Policy policy_{journal_, settings_.network_allowlist, sink_};
  Gateway gateway_{http_, TcpClient(loop_.executor()), policy_, policy_.addresses()};

  Extensions extensions_;
  Checkpointing checkpointing_{checkpoints_};
  ImageScaling image_scaling_{sandbox_};
  Recall recall_{memory_, journal_};
  WorkspaceInstructions instructions_;
  Withholding withholding_{sandbox_.roots(), *secrets_, workers_};
  Planning planning_{journal_, memory_, *herald_};
  Eraser eraser_{memory_, journal_, sandbox_, workers_, sink_, extensions_};
  LearningCentre learning_{journal_, memory_, *herald_, sink_, settings_.memory.batch_interval};

  ToolRegistry registry_;
  BuiltinTools builtin_tools_{sandbox_, gateway_};
  WebServices web_services_;
  WebTools web_tools_{web_services_};
  MemoryTools memory_tools_{memory_, journal_, eraser_};
  DelegateSource delegate_{catalog_};
  ScriptRunner script_runner_{sandbox_, workers_, settings_.places.data_folder / "running-skills"};
  StoredSkills stored_skills_{brain_->database(), *secrets_};
  SkillLibrary skills_{catalog_, stored_skills_, script_runner_};
  CustomTools custom_tools_{catalog_, brain_->database(), *secrets_, skills_, script_runner_, registry_};
  std::string address_;
  std::unique_ptr<Connectors> connectors_;
  ToolExecutor tool_executor_{registry_, policy_, workers_, *secrets_, sink_, clock_};
  Rpc rpc_{registry_, tool_executor_, *herald_, *secrets_};

  Intake intake_{settings_.agent, catalog_, *herald_, journal_, extensions_};
  Loop turn_loop_{settings_.agent, catalog_, *herald_, registry_, tool_executor_, extensions_, sink_};
  Coordinator coordinator_{loop_.executor(), settings_.agent, journal_, intake_, turn_loop_, registry_};
  Rewinder rewinder_{coordinator_, journal_, memory_.forgetting(), checkpoints_, sandbox_, extensions_};
  Pruner pruner_{journal_, sink_, settings_};
  Router router_;
  HttpServer server_;
};

}  // namespace engine
