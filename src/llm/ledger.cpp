#include "llm/ledger.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

namespace engine::llm {
namespace {

std::string day_of(Time time) {
  return to_iso(time).substr(0, 10);
}

}  // namespace

std::optional<double> cost_of(const Usage& usage, const std::optional<Prices>& prices) {
  if (!prices) {
    return std::nullopt;
  }
  const bool is_long = prices->long_rates && usage.input_tokens > prices->long_above;
  const Rates& rates = is_long ? *prices->long_rates : prices->rates;
  const auto charge = [](std::int64_t tokens, double rate) {
    return static_cast<double>(tokens) * rate / 1e6;
  };
  const std::int64_t uncached = usage.input_tokens - usage.cache_hit_tokens - usage.cache_write_tokens;
  return charge(std::max<std::int64_t>(uncached, 0), rates.input) +
         charge(usage.cache_hit_tokens, rates.cache_read.value_or(rates.input)) +
         charge(usage.cache_write_tokens, rates.cache_write.value_or(rates.input)) +
         charge(usage.output_tokens, rates.output);
}

void Ledger::record(const ModelRequest& request, std::string_view origin, const Usage& usage) {
  spent_ = spent_today() + usage.cost_usd.value_or(0);
  database_.execute(
      "INSERT INTO model_calls (at, day, task_id, model, purpose, input_tokens, output_tokens, "
      "cache_hit_tokens, cache_write_tokens, cost_usd) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {clock_.now(), day_, request.task_id, origin, request.purpose, usage.input_tokens, usage.output_tokens,
       usage.cache_hit_tokens, usage.cache_write_tokens, usage.cost_usd});
}

double Ledger::spent_today() {
  if (std::string today = day_of(clock_.now()); today != day_) {
    brain::Rows total = database_.query("SELECT total(cost_usd) FROM model_calls WHERE day = ?", {today});
    total.next();
    spent_ = total.number(0);
    day_ = std::move(today);
  }
  return spent_;
}

std::vector<UsageTotal> usage_totals(brain::Database& database, const UsageQuery& query) {
  constexpr std::array columns{"task_id", "model", "day", "purpose"};
  const std::string sql = fmt::format(
      "SELECT {}, count(*), sum(input_tokens), sum(output_tokens), sum(cache_hit_tokens), "
      "sum(cache_write_tokens), iif(count(cost_usd) = count(*), total(cost_usd), NULL) "
      "FROM model_calls WHERE {} AND day BETWEEN ? AND ? GROUP BY 1 ORDER BY 1",
      columns.at(std::to_underlying(query.group)), query.task_id ? "task_id = ?" : "? IS NULL");
  std::vector<UsageTotal> totals;
  for (brain::Rows rows = database.query(sql, {query.task_id, query.first_day, query.last_day});
       rows.next();) {
    const Usage usage{rows.integer(2), rows.integer(3), rows.integer(4), rows.integer(5),
                      rows.is_null(6) ? std::nullopt : std::optional(rows.number(6))};
    totals.push_back({rows.text(0), rows.integer(1), usage});
  }
  return totals;
}

bool forget_task_usage(brain::Database& database, std::string_view task_id) {
  return database.execute(R"(
      UPDATE model_calls SET task_id = '' WHERE id IN (SELECT id FROM model_calls WHERE task_id = ? LIMIT 200))",
                          {task_id}) > 0;
}

}  // namespace engine::llm
