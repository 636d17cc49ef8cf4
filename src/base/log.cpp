#include "base/log.hpp"

#include <array>
#include <memory>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include "base/clock.hpp"

namespace engine::log {
namespace {

struct Output {
  Level level;
  std::function<void(json::value&)> redact;
  bool is_terminal;
  spdlog::logger lines;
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
  spdlog::logger lines("engine", std::make_shared<spdlog::sinks::stdout_sink_mt>());
  lines.set_pattern("%v");
  output = std::make_unique<Output>(level, std::move(redact), isatty(STDOUT_FILENO) == 1, std::move(lines));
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
  output->lines.log(spdlog::level::info, output->is_terminal ? readable(entry.get_object()) : dump(entry));
}

}  // namespace engine::log
