#include <fmt/format.h>

#include "app/boot_failure.hpp"
#include "app/settings/settings.hpp"
#include "cli/brain_reader.hpp"
#include "cli/operate/commands.hpp"
#include "llm/usage_report.hpp"
#include "observability/query.hpp"
#include "observability/trace.hpp"
#include "security/redactor.hpp"
#include "security/secrets.hpp"
#include "security/unicode.hpp"

namespace engine::cli::operate {
namespace {

std::unique_ptr<brain::Database> open_brain(const app::Variables& environment) {
  return open_for_reading(app::value_or_throw(app::load_client_settings(environment)).places.brain);
}

/// Tasks' ids are stored as they were given.
json::value redacted(json::value value) {
  const security::Secrets none;
  security::Redactor(none).redact(value);
  return value;
}

void print_usage_row(const json::object& row, std::string_view name) {
  const auto count = [&](std::string_view field) { return integer_at(row, field).value_or(0); };
  const auto cost = number_at(row, "cost_usd");
  std::string shown = security::escape_invisible(name);
  std::ranges::replace(shown, '\n', ' ');
  fmt::print("{:>8}{:>14}{:>14}{:>12}{:>12}  {}\n", count("calls"), count("input_tokens"),
             count("cache_hit_tokens"), count("output_tokens"),
             cost ? fmt::format("${:.4f}", *cost) : "unknown", shown);
}

json::array events_of(brain::Database& database, const std::string& task_id) {
  json::array events;
  json::value query{{"where", json::object{{"task_id", task_id}}}, {"order", "asc"}, {"limit", 1000}};
  do {
    json::object page =
        observability::run_query(database, app::value_or_throw(observability::compile_query(query)));
    std::ranges::move(page.at("events").as_array(), std::back_inserter(events));
    query.as_object()["cursor"] = page.at("next_cursor");
  } while (!query.at("cursor").is_null());
  return events;
}

}  // namespace

void usage(const app::Variables& environment, const UsageOptions& options) {
  const llm::UsageRequest request{options.task_id, options.from, options.to,
                                  std::numeric_limits<std::size_t>::max()};
  const json::value report =
      redacted(app::value_or_throw(llm::usage_report(*open_brain(environment), request)));
  const json::value* rows = report.as_object().if_contains("by_" + options.by);
  if (rows == nullptr) {
    throw app::BootFailure("--by must be day, model, purpose or task");
  }
  if (options.as_json) {
    fmt::print("{}\n", dump(report));
    return;
  }
  fmt::print("{:>8}{:>14}{:>14}{:>12}{:>12}  {}\n", "calls", "input", "of it cached", "output", "cost",
             options.by);
  for (const json::value& row : rows->as_array()) {
    const std::string_view name = string_at(row.as_object(), options.by == "task" ? "task_id" : options.by);
    print_usage_row(row.as_object(), name.empty() ? "(none, or deleted)" : name);
  }
  print_usage_row(report.at("total").as_object(), "total");
}

void trace(const app::Variables& environment, const std::string& task_id, bool as_json) {
  const json::value events = redacted(events_of(*open_brain(environment), task_id));
  if (events.as_array().empty()) {
    throw app::BootFailure(
        "no events are kept of that task: it does not exist, or they are older than "
        "ENGINE_EVENT_RETENTION_DAYS");
  }
  fmt::print("{}", as_json ? dump(events) + "\n" : observability::render_trace(events.as_array()));
}

}  // namespace engine::cli::operate
