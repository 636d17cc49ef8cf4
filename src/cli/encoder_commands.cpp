#include "cli/encoder_commands.hpp"

#include <csignal>
#include <iostream>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "app/boot_failure.hpp"
#include "app/settings/settings.hpp"
#include "base/event_loop.hpp"
#include "base/json.hpp"
#include "cli/progress_bar.hpp"
#include "encoder/encoder.hpp"
#include "encoder/kernels/instruction_sets.hpp"
#include "encoder/setup/location.hpp"
#include "encoder/setup/setup.hpp"

namespace engine::cli {
namespace {

encoder::Location choose_location(const app::EncoderSettings& settings, const EncoderSetupOptions& options) {
  if (!options.from.empty()) {
    return {settings.folder, encoder::find_snapshot(options.from).value_or(options.from)};
  }
  // A snapshot that cannot or need not be added to is served from the data folder, as `engine serve` does it.
  const auto found = encoder::find_encoder(settings.folder, settings.default_folder);
  if (found && (options.if_needed || access(settings.folder.c_str(), W_OK) != 0)) {
    return {found->folder, encoder::find_snapshot(settings.folder)};
  }
  return {settings.folder, encoder::find_snapshot(settings.folder)};
}

/// The data folder must be private even if this command is the first to need it.
void create_data_folder(const app::EncoderSettings& settings, const fs::path& needed) {
  const fs::path data_folder = settings.default_folder.parent_path();
  if (is_within(needed, data_folder)) {
    app::value_or_throw(app::create_folders({.data_folder = data_folder, .brain = settings.default_folder}));
  }
}

const encoder::Kernels& choose_kernels(std::string_view name) {
  std::vector<std::string_view> names;
  for (const encoder::InstructionSet& set : encoder::supported_instruction_sets()) {
    if (name.empty() || name == set.name) {
      return *set.kernels;
    }
    names.push_back(set.name);
  }
  throw app::BootFailure(
      fmt::format("--instructions must be one that this CPU has: {}", fmt::join(names, ", ")));
}

json::array words_as_json(const encoder::Encoding& encoding, std::string_view text) {
  json::array words;
  for (const encoder::EncodedWord& word : encoding.words) {
    words.push_back(json::object{{"text", text.substr(word.begin, word.end - word.begin)},
                                 {"begin", word.begin},
                                 {"end", word.end},
                                 {"vector", json::value_from(word.vector)}});
  }
  return words;
}

}  // namespace

void set_up_encoder(const app::Variables& environment, const EncoderSetupOptions& options) {
  const app::EncoderSettings settings = app::value_or_throw(app::load_encoder_settings(environment));
  if (options.if_needed && !settings.is_wanted) {
    return;
  }
  // A closed connection or a file size limit must give its cause, not end the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const encoder::Location location = choose_location(settings, options);
  create_data_folder(settings, location.folder);

  EventLoop loop;
  net::HttpClient http(loop.executor());
  ProgressBar bar;
  const auto report = [&](std::string_view step) {
    bar.finish();
    fmt::print(stderr, "{}\n", step);
  };
  const auto progress = [&](const encoder::Source& source, std::size_t bytes) {
    bar.show(source.name, bytes, source.size);
  };
  const bool is_new = app::value_or_throw(loop.run(encoder::set_up(
      http, {location.folder, location.snapshot, {settings.hub, settings.hub_timeout}, report, progress})));
  if (options.if_needed) {
    return;
  }
  fmt::print("The encoder {} in {}.\n", is_new ? "is ready" : "was already", location.folder.string());
  if (!settings.is_wanted) {
    fmt::print("To use it, unset EMBEDDING_PROVIDER.\n");
  } else if (is_new) {
    fmt::print("Restart any Engine that is running without it.\n");
  }
}

void encode_lines(const app::Variables& environment, const EncodeOptions& options) {
  const app::EncoderSettings settings = app::value_or_throw(app::load_encoder_settings(environment));
  const encoder::Kernels& kernels = choose_kernels(options.instruction_set);
  const auto location = encoder::find_encoder(settings.folder, settings.default_folder);
  if (!location) {
    throw app::BootFailure(
        fmt::format("there is no encoder in {}: run `engine memory setup`", settings.folder.string()));
  }
  create_data_folder(settings, location->folder);
  const encoder::ModelFile model = app::value_or_throw(encoder::open_or_prepare(*location));

  std::string line;
  for (std::size_t number = 1; std::getline(std::cin, line); ++number) {
    if (trim(line).empty()) {
      continue;
    }
    const json::value text = parse_json(line).value_or(nullptr);
    if (!text.is_string()) {
      throw app::BootFailure(fmt::format("line {} is not a JSON string, such as \"Hello\"", number));
    }
    const auto began = std::chrono::steady_clock::now();
    const encoder::Encoding encoding =
        app::value_or_throw(encoder::encode(model, kernels, text.get_string()));
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
    json::object answer{{"vector", json::value_from(encoding.vector)},
                        {"windows", json::value_from(encoding.windows)},
                        {"tokens", json::value_from(encoding.tokens)},
                        {"seconds", taken.count()}};
    if (options.with_words) {
      answer["words"] = words_as_json(encoding, text.get_string());
    }
    fmt::print("{}\n", dump(answer));
    std::fflush(stdout);
  }
}

}  // namespace engine::cli
