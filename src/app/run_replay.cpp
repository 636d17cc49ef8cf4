#include "app/run_replay.hpp"

#include <csignal>

#include "app/boot_failure.hpp"
#include "app/runtime.hpp"
#include "replay/replayer.hpp"

namespace engine::app {
namespace {

/// No history is compacted, since a script has no summary to give.
constexpr std::int64_t boundless_window = 1'000'000'000;

void move_into(const replay::Scratch& scratch, Settings& settings) {
  Places& places = settings.places;
  places.data_folder = scratch.data_folder();
  places.brain = places.data_folder / "brain.sqlite";
  places.roots = scratch.roots();
  settings.replay_folder = scratch.mirror();
  settings.agent.allowed_roots = places.roots;
  settings.agent.checkpoint_lifetime = Duration::zero();
  settings.sandbox.roots = places.roots;
  settings.sandbox.scratch_folder = places.data_folder / "scratch";
  settings.sandbox.hidden.push_back(places.data_folder);
}

void cut_off_from_outside(replay::Replayer& replayer, Settings& settings) {
  settings.llm = {.provider = llm::Provider::scripted, .context_window = boundless_window};
  settings.llm.replayed_script = replayer.script();
  settings.memory = {.batch_interval = settings.memory.batch_interval};
  settings.telemetry = {};
  settings.hooks.http_stand_in = &replayer.referee();
  // `web_search` is offered only with a service. The recording answers for it.
  settings.web.search = {builtins::SearchEndpoint()};
}

}  // namespace

std::optional<std::string> run_replay(Settings settings, replay::Recording& recording, replay::Mode mode,
                                      replay::Notes& notes) {
  // A command that closes its input must fail one write, not end the process.
  std::signal(SIGPIPE, SIG_IGN);
  const auto scratch = value_or_throw(replay::Scratch::create(recording));
  replay::Replayer replayer(recording, *scratch, mode, notes);
  move_into(*scratch, settings);
  cut_off_from_outside(replayer, settings);
  value_or_throw(create_folders(settings.places));
  const auto secrets = std::make_shared<security::Secrets>();
  for (const std::string& credential : settings.credentials) {
    secrets->add(credential);
  }
  EventLoop loop;
  Runtime runtime(loop, std::move(settings), secrets, &replayer);
  return value_or_throw(loop.run(replayer.run(runtime.stage())));
}

}  // namespace engine::app
