#pragma once

#include <memory>
#include <string>

#include "agent/agent_tools.hpp"
#include "agent/coordinator.hpp"
#include "agent/forgetting/eraser.hpp"
#include "agent/recall/memory_tools.hpp"
#include "agent/rewind/rewinder.hpp"
#include "app/pruner.hpp"
#include "app/settings/settings.hpp"
#include "base/event_loop.hpp"
#include "base/turnstile.hpp"
#include "brain/disk_reserve.hpp"
#include "builtins/builtin_tools.hpp"
#include "builtins/web/web_tools.hpp"
#include "connectors/connectors.hpp"
#include "learning/learning_centre.hpp"
#include "memory/memory.hpp"
#include "net/http_client.hpp"
#include "observability/raven.hpp"
#include "sandbox/network/gateway.hpp"
#include "sandbox/restricted_files.hpp"
#include "server/http_server.hpp"
#include "skills/rpc.hpp"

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
  Turnstile reloads_;
  DiskReserve reserve_{loop_.executor(), settings_.places.brain};
  std::unique_ptr<Brain> brain_;
  ApiKey api_key_;
  HttpClient http_;
  std::unique_ptr<Herald> herald_;
  Sandbox sandbox_;
  RestrictedFiles restricted_files_{sandbox_.roots(), *secrets_};
  Gateway gateway_;
  BuiltinTools builtin_tools_;
  std::string address_;
  std::unique_ptr<Connectors> connectors_;
  ScriptRunner script_runner_;
  StoredSkills stored_skills_;
  SkillLibrary skills_;
  Journal journal_;
  Memory memory_;
  WebServices web_services_;
  WebTools web_tools_{web_services_};
  Checkpoints checkpoints_;
  Eraser eraser_;
  MemoryTools memory_tools_;
  LearningCentre learning_;
  AgentServices agent_services_;
  AgentTools agent_tools_;
  CustomTools custom_tools_;
  Rpc rpc_;
  Coordinator coordinator_;
  Rewinder rewinder_;
  Pruner pruner_{journal_, sink_, settings_};
  Router router_;
  HttpServer server_;
};

}  // namespace engine
