#include "cli/replay_commands.hpp"

#include <fmt/format.h>

#include "app/boot_failure.hpp"
#include "app/open_connectors.hpp"
#include "app/policy_settings.hpp"
#include "app/run_replay.hpp"
#include "cli/brain_reader.hpp"
#include "net/url.hpp"
#include "replay/recorder.hpp"
#include "security/unicode.hpp"

namespace engine::cli {
namespace {

constexpr int differs = 1;
constexpr int cannot_replay = 2;

/// A recording's text could otherwise drive the terminal.
void say(std::FILE* stream, std::string_view text) {
  fmt::print(stream, "{}\n", security::escape_controls(text));
}

std::vector<fs::path> included_paths(const RecordOptions& options, const std::vector<fs::path>& roots) {
  std::vector<fs::path> paths;
  for (const std::string& given : options.included) {
    const fs::path path = fs::weakly_canonical(roots.front() / given);
    if (!fs::exists(path) ||
        std::ranges::none_of(roots, [&](const fs::path& root) { return is_within(path, root); })) {
      throw app::BootFailure(
          fmt::format("--include {}: there is no such file or folder in ALLOWED_ROOTS", given));
    }
    paths.push_back(path);
  }
  return paths;
}

replay::Recording read_task(const app::Settings& settings, const RecordOptions& options,
                            replay::Notes& notes) {
  const app::Places& places = settings.places;
  const auto database = open_for_reading(places.brain);
  const catalog::Catalog catalog =
      app::value_or_throw(service::load_checked_catalog(app::catalog_source(settings)));
  security::Secrets secrets;
  for (const std::string& credential : settings.credentials) {
    secrets.add(credential);
  }
  secrets.add(read_whole_file(places.api_key_file()).value_or(""));
  return app::value_or_throw(replay::record({.database = *database,
                                             .catalog = catalog,
                                             .roots = places.roots,
                                             .checkpoints = places.data_folder / "checkpoints",
                                             .secrets = secrets,
                                             .fernet = app::load_fernet(settings, secrets),
                                             .variables = settings.connectors.variables},
                                            options.task_id, included_paths(options, places.roots), notes));
}

void run_trial(const app::Settings& settings, replay::Recording& recording, replay::Notes& notes) try {
  const auto& catalog = settings.places.catalog;
  const bool has_changed = catalog && replay::has_changed_since(*catalog, recording);
  if (has_changed) {
    notes.emplace_back("The catalog has changed since the task began. The recording has today's agents.");
  }
  const replay::Mode mode = has_changed ? replay::Mode::trial_after_change : replay::Mode::trial;
  if (const auto difference = app::run_replay(settings, recording, mode, notes)) {
    notes.push_back("It does not replay with today's catalog. At " + *difference);
  }
} catch (const app::BootFailure& failure) {
  notes.push_back(
      fmt::format("It could not be replayed here, so what varies in it is not marked: {}", failure.what()));
}

/// A machine that replays needs neither the Engine's folders nor its providers, so settings for those may be
/// wrong.
app::Settings settings_for_replay(app::Variables environment) {
  environment["LLM_PROVIDER"] = "scripted";
  environment["EMBEDDING_PROVIDER"] = "none";
  environment["FILE_SEARCH_EMBEDDINGS"] = "false";
  environment["OTEL_SDK_DISABLED"] = "true";
  if (auto settings = app::load_settings(environment)) {
    return std::move(*settings);
  }
  // A list with no items stands for the default root, and hides what `.env` says.
  environment["ALLOWED_ROOTS"] = ",";
  return app::value_or_throw(app::load_settings(environment));
}

/// Returns whether the brain of these settings is the one that the task was recorded from.
bool take_stored_definitions(const fs::path& brain, replay::Recording& recording) try {
  // SQLite would otherwise create files beside a brain that is not in use.
  const bool is_in_use = fs::exists(brain.native() + "-wal");
  brain::Database database(
      fmt::format("file:{}{}", net::percent_encoded(brain.native()), is_in_use ? "" : "?immutable=1"),
      brain::Database::Access::read_only);
  return replay::update_from(database, recording);
} catch (const std::runtime_error&) {
  return false;
}

int replay_file(const app::Settings& settings, const std::string& file) try {
  const std::string text = app::value_or_throw(read_text_file(file));
  replay::Recording recording = app::value_or_throw(replay::parse_recording(text));
  const bool uses_brain = take_stored_definitions(settings.places.brain, recording);
  replay::Notes none;
  if (const auto difference = app::run_replay(settings, recording, replay::Mode::strict, none)) {
    say(stdout, fmt::format("{}: differs at {}", file, *difference));
    return differs;
  }
  std::size_t calls = 0;
  for (const replay::RecordedTurn& turn : recording.turns) {
    replay::for_each_call(turn.replies, [&](const replay::RecordedCall& /*call*/) { ++calls; });
  }
  say(stdout, fmt::format("{}: as recorded ({} turn(s), {} call(s){})", file, recording.turns.size(), calls,
                          uses_brain ? ", with the rules and tools that this Engine has stored" : ""));
  return 0;
} catch (const std::runtime_error& failure) {
  say(stderr, fmt::format("engine: {} cannot be replayed: {}", file, failure.what()));
  return cannot_replay;
}

}  // namespace

void record_command(const app::Variables& environment, const RecordOptions& options) {
  const app::Settings settings = app::value_or_throw(app::load_settings(environment));
  replay::Notes notes;
  replay::Recording recording = read_task(settings, options, notes);
  if (!options.skips_trial) {
    run_trial(settings, recording, notes);
  }
  const std::string text = replay::to_text(recording);
  if (options.file != "-") {
    app::value_or_throw(write_private_file(fs::absolute(options.file), text));
  } else if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw app::BootFailure("cannot write to standard output");
  }
  for (const std::string& note : notes) {
    say(stderr, "note: " + note);
  }
}

int replay_command(const app::Variables& environment, const std::vector<std::string>& files) try {
  const app::Settings settings = settings_for_replay(environment);
  int status = 0;
  for (const std::string& file : files) {
    status = std::max(status, replay_file(settings, file));
  }
  return status;
} catch (const app::BootFailure& failure) {
  say(stderr, fmt::format("engine: {}", failure.what()));
  return cannot_replay;
}

}  // namespace engine::cli
