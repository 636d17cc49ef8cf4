#pragma once

#include <optional>
#include <string>
#include <vector>

#include "brain/database.hpp"
#include "llm/model_call.hpp"
#include "types/model_facts.hpp"

namespace engine::llm {

/// Returns the cost in US dollars, or nothing if the prices are unknown.
std::optional<double> cost_of(const Usage& usage, const std::optional<Prices>& prices);

/// The record of what model calls consumed.
class Ledger {
 public:
  Ledger(brain::Database& database, const Clock& clock) : database_(database), clock_(clock) {}

  /// The cost counts towards today even if the write throws.
  void record(const ModelRequest& request, std::string_view origin, const Usage& usage);
  /// The known costs since midnight UTC.
  double spent_today();

 private:
  brain::Database& database_;
  const Clock& clock_;
  std::string day_;
  double spent_ = 0;
};

enum class UsageGroup { task, model, day, purpose };

struct UsageQuery {
  UsageGroup group = UsageGroup::day;
  std::optional<std::string> task_id;
  /// UTC dates such as "2026-12-25", both included.
  std::string first_day = "0000";
  std::string last_day = "9999";
};

struct UsageTotal {
  /// The task's id, the "provider:model", the day or the purpose.
  std::string key;
  std::int64_t calls = 0;
  Usage usage;
};

/// In the order of their keys. Works on any connection: run a query over all tasks through Brain::read.
std::vector<UsageTotal> usage_totals(brain::Database& database, const UsageQuery& query);
/// For a deleted task: its calls still count towards their day, but no longer name it.
/// It changes a few hundred rows at a time, and returns false once none was left.
bool forget_task_usage(brain::Database& database, std::string_view task_id);

}  // namespace engine::llm
