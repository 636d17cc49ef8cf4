#include "app/serve.hpp"

#include <csignal>

#include <boost/asio/signal_set.hpp>
#include <malloc.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "app/boot_failure.hpp"
#include "app/descriptor_budget.hpp"
#include "app/runtime.hpp"
#include "app/welcome.hpp"
#include "base/text.hpp"
#include "base/version.hpp"

namespace engine::app {
namespace {

namespace asio = boost::asio;

constexpr int first_passed_descriptor = 3;

bool has_option(int socket, int option, int expected) {
  int value = 0;
  socklen_t size = sizeof value;
  return getsockopt(socket, SOL_SOCKET, option, &value, &size) == 0 && value == expected;
}

/// The listening socket that a service manager has passed, as sd_listen_fds(3) describes; not open if there
/// is none. Removes the protocol's variables, so that no child sees them. Call it before opening any file.
Result<FileDescriptor> take_passed_socket(Variables& environment) {
  const bool is_for_this_process = parse_integer(environment["LISTEN_PID"]) == getpid();
  const auto count = parse_integer(environment["LISTEN_FDS"]).value_or(0);
  std::erase_if(environment, [](const auto& variable) {
    return variable.first == "LISTEN_PID" || variable.first.starts_with("LISTEN_FD");
  });
  if (!is_for_this_process || count == 0) {
    return FileDescriptor();
  }
  if (count != 1 || !has_option(first_passed_descriptor, SO_PROTOCOL, IPPROTO_TCP) ||
      !has_option(first_passed_descriptor, SO_ACCEPTCONN, 1)) {
    return fail(ErrorCode::validation_failed,
                "socket activation must pass one listening TCP socket (LISTEN_FDS): give the socket unit one "
                "ListenStream= with a port, and Accept=no");
  }
  return FileDescriptor(first_passed_descriptor);
}

void prepare_process() {
  // A closed pipe or a file size limit must fail one write, not end the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // With fast bins, the small blocks that a worker frees are merged later and all at once, by the next thread
  // that frees a large one or trims the heap. That is often the event loop.
  mallopt(M_MXFAST, 0);
  // A new heap shrinks as soon as 128 KiB are free, so each batch of a fast stream would fault its pages in
  // again. Freeing a larger block raises that threshold, and unlike a setting leaves it free to rise further.
  void* volatile block = std::malloc(1U << 20U);
  std::free(block);
}

void fit_to_descriptors(Settings& settings) {
  const DescriptorBudget budget = claim_descriptors();
  settings.server.max_connections = budget.connections;
  if (budget.turns < settings.agent.max_concurrent_turns) {
    settings.agent.max_concurrent_turns = budget.turns;
    settings.warnings.push_back(fmt::format(
        "only {} turns can run at once, since the process may open only {} files: raise its hard limit",
        budget.turns, budget.limit));
  }
}

std::shared_ptr<security::Secrets> start_log(const Settings& settings) {
  auto secrets = std::make_shared<security::Secrets>();
  for (const std::string& credential : settings.credentials) {
    secrets->add(credential);
  }
  log::start(settings.log_level,
             [secrets](json::value& entry) { security::Redactor(*secrets).redact(entry); });
  for (const std::string& warning : settings.warnings) {
    log::warning("app", warning);
  }
  for (const std::string& warning : settings.memory.warnings) {
    log::warning("memory", warning);
  }
  return secrets;
}

std::stop_token stop_on_signal(asio::signal_set& signals) {
  const std::stop_source signalled;
  signals.async_wait([&signals, signalled](boost::system::error_code cancelled, int /*number*/) {
    if (!cancelled) {
      // A second signal ends the process at once, which loses nothing.
      signals.clear();
      signalled.request_stop();
    }
  });
  return signalled.get_token();
}

Async<> run_until_stopped(Runtime& runtime, std::optional<Duration> idle_exit, std::stop_token signalled) {
  bool is_idle = false;
  if (idle_exit) {
    is_idle = co_await runtime.wait_until_idle(*idle_exit, signalled);
  } else {
    co_await Signal().wait(signalled);
  }
  log::info("app", "draining", {.extra = {{"cause", is_idle ? "idle" : "signal"}}});
  co_await runtime.drain();
  log::info("app", "stopped");
}

}  // namespace

void serve(Variables environment, bool welcome) {
  FileDescriptor socket = value_or_throw(take_passed_socket(environment));
  Settings settings = value_or_throw(load_settings(environment, /*needs_provider=*/!welcome));
  prepare_process();
  fit_to_descriptors(settings);
  const auto secrets = start_log(settings);
  value_or_throw(create_folders(settings.places));

  EventLoop loop;
  asio::signal_set signals(loop.executor(), SIGTERM, SIGINT);
  Runtime runtime(loop, settings, secrets);
  const std::string address = runtime.start(std::move(socket));
  log::info("app", "listening",
            {.extra = {{"address", address},
                       {"version", engine_version()},
                       {"provider", name_of(settings.llm.provider)}}});
  if (welcome) {
    fmt::print(stderr, "{}", welcome_text(settings, address));
  }
  loop.run(run_until_stopped(runtime, settings.server.idle_exit, stop_on_signal(signals)));
}

}  // namespace engine::app
