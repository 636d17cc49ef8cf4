#include "base/log.hpp"

#include <array>
#include <cstdio>
#include <memory>

#include <fmt/format.h>
#include <unistd.h>

#include "base/clock.hpp"

namespace engine::log {
namespace {

struct Output {
  Level level;
  std::function<void(json::value&)> redact;
  bool is_terminal;
};

// Standard output is one per process, so this is too.
std::unique_ptr<Output> output;
thread_local const Tap::Listener* tap = nullptr;

constexpr std::array level_names{"DEBUG", "INFO", "WARNING", "ERROR"};

json::value string_or_null(std::string_view text) {
  return text.empty() ? json::value() : json::value(text);
}

std::string readable(const json::object& entry) {
  // JSON escaping keeps line breaks and terminal controls in a message from acting.
  const std::string quoted = dump(entry.at("message"));
  std::string line = fmt::format("{} {:7} {}: {}", string_at(entry, "timestamp"), string_at(entry, "level"),
                                 string_at(entry, "logger"), quoted.substr(1, quoted.size() - 2));
  if (entry.at("task_id").is_string()) {
    line += " task_id=" + dump(entry.at("task_id"));
  }
  for (const auto& [name, value] : object_at(entry, "extra")) {
    line += fmt::format(" {}={}", std::string_view(name), dump(value));
  }
  return line;
}

}  // namespace

Tap::Tap(Listener listener) : listener_(std::move(listener)) {
  tap = &listener_;
}

Tap::~Tap() {
  tap = nullptr;
}

void start(Level level, std::function<void(json::value&)> redact) {
  output = std::make_unique<Output>(level, std::move(redact), isatty(STDOUT_FILENO) == 1);
}

void write(Level level, std::string_view logger, std::string_view message, Context context) {
  if (tap != nullptr && level >= Level::warning) {
    (*tap)(level, logger, message, context);
  }
  if (!output || level < output->level) {
    return;
  }
  json::value entry{{"timestamp", to_iso(Clock().now())},
                    {"level", level_names.at(static_cast<std::size_t>(level))},
                    {"logger", logger},
                    {"request_id", string_or_null(context.request_id)},
                    {"task_id", string_or_null(context.task_id)},
                    {"message", message},
                    {"extra", std::move(context.extra)}};
  output->redact(entry);
  // One call writes the whole line, so the lines of two threads do not mix. A full or closed output loses it.
  const std::string line = (output->is_terminal ? readable(entry.get_object()) : dump(entry)) + '\n';
  std::ignore = std::fwrite(line.data(), 1, line.size(), stdout);
  std::ignore = std::fflush(stdout);
}

}  // namespace engine::log
