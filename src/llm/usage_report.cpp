#include "llm/usage_report.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/described_json.hpp"
#include "brain/transaction.hpp"
#include "llm/ledger.hpp"

namespace engine::llm {
namespace {

bool is_date(std::string_view text) {
  return text.size() == std::string_view("2026-12-25").size() && parse_iso(text);
}

json::object with_figures(json::object row, const UsageTotal& total) {
  const json::object usage = as_json(total.usage);
  row["calls"] = total.calls;
  row.insert(usage.begin(), usage.end());
  return row;
}

json::array rows_of(std::string_view key_name, const std::vector<UsageTotal>& totals) {
  json::array rows;
  for (const UsageTotal& total : totals) {
    json::object row;
    row[key_name] = total.key.empty() ? json::value() : json::value(total.key);
    rows.push_back(with_figures(std::move(row), total));
  }
  return rows;
}

}  // namespace

Result<json::object> usage_report(brain::Database& database, const UsageRequest& request) {
  for (const auto& [name, day] : {std::pair("from", request.from), std::pair("to", request.to)}) {
    if (day && !is_date(*day)) {
      return fail(ErrorCode::validation_failed, fmt::format("`{}` must be a date such as 2026-12-25", name),
                  {{"field", name}});
    }
  }
  const brain::Transaction snapshot(database);
  const auto totals_by = [&](UsageGroup group) {
    return usage_totals(database, {group, request.task_id, request.from.value_or("0000-01-01"),
                                   request.to.value_or("9999-12-31")});
  };
  const std::vector<UsageTotal> days = totals_by(UsageGroup::day);
  UsageTotal all;
  for (const UsageTotal& day : days) {
    all.calls += day.calls;
    all.usage += day.usage;
  }
  std::vector<UsageTotal> tasks = totals_by(UsageGroup::task);
  std::ranges::sort(tasks, {}, [](const UsageTotal& task) {
    return std::pair(-task.usage.input_tokens - task.usage.output_tokens, std::string_view(task.key));
  });
  tasks.resize(std::min(tasks.size(), request.max_tasks));
  return json::object{{"total", with_figures({}, all)},
                      {"by_day", rows_of("day", days)},
                      {"by_model", rows_of("model", totals_by(UsageGroup::model))},
                      {"by_purpose", rows_of("purpose", totals_by(UsageGroup::purpose))},
                      {"by_task", rows_of("task_id", tasks)}};
}

}  // namespace engine::llm
