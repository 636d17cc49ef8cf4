#include <fmt/format.h>

#include "base/event_loop.hpp"
#include "cli/terminal/commands.hpp"
#include "cli/terminal/engine_client.hpp"
#include "cli/terminal/safe_text.hpp"
#include "connectors/forms.hpp"

namespace engine::cli::terminal {
namespace {

void print_row(std::string_view label, std::string_view text) {
  fmt::print("{:<13}{}\n", label, in_full(text, "  "));
}

void print_requests(const json::object& task) {
  for (const json::value& entry : array_at(task, "messages")) {
    const json::object& message = entry.as_object();
    if (string_at(message, "role") == "user") {
      const json::object& first_block = array_at(message, "content").at(0).as_object();
      fmt::print("{}  {}\n", string_at(message, "id"), in_brief(string_at(first_block, "text")));
    }
  }
}

void print_files(const json::object& report) {
  for (const json::value& file : array_at(report, "files")) {
    print_row(string_at(file.as_object(), "action"), string_at(file.as_object(), "path"));
  }
  for (const json::value& path : array_at(report, "conflicts")) {
    print_row("conflict", fmt::format("{}: it may hold someone else's work; --force replaces it",
                                      std::string_view(path.as_string())));
  }
  for (const json::value& entry : array_at(report, "not_restored")) {
    const std::string_view path = string_at(entry.as_object(), "path");
    print_row("not restored", fmt::format("{}: {}", path.empty() ? "some files" : path,
                                          string_at(entry.as_object(), "reason")));
  }
}

void print_report(const json::object& report, std::string_view task) {
  for (const std::string_view part : {"messages", "memory"}) {
    const json::object& changes = object_at(report, part);
    print_row(part, fmt::format("{} removed, {} restored", array_at(changes, "removed").size(),
                                array_at(changes, "restored").size()));
  }
  print_files(report);
  for (const json::value& entry : array_at(report, "irreversible")) {
    const json::object& effect = entry.as_object();
    // Each kind has one of the three.
    print_row("irreversible", fmt::format("{}{}{} ({})", string_at(effect, "tool"), string_at(effect, "host"),
                                          string_at(effect, "path"), string_at(effect, "kind")));
  }
  if (flag_at(report, "dry_run")) {
    fmt::print("Nothing was changed.\n");
  } else {
    fmt::print("To undo: engine rewind {} --undo {}\n", task, string_at(report, "rewind_id"));
  }
}

}  // namespace

void rewind(const RewindOptions& options) {
  EventLoop loop;
  EngineClient client(loop.executor(), find_engine(options.url));
  const std::string path = "/tasks/" + connectors::percent_encode(options.task);
  const bool only_lists = options.message_id.empty() && options.undo.empty();
  json::object body{{"dry_run", options.dry_run}, {"force", options.force}};
  body[options.undo.empty() ? "message_id" : "undo"] =
      options.undo.empty() ? options.message_id : options.undo;

  const auto answer = loop.run(only_lists ? client.get(path, {}) : client.post(path + "/rewind", body, {}));
  if (!answer) {
    throw std::runtime_error(in_full(answer.error().message, "  "));
  }
  if (only_lists) {
    print_requests(*answer);
  } else {
    print_report(*answer, options.task);
  }
}

}  // namespace engine::cli::terminal
