#include "permissions/rule_store.hpp"

#include <fmt/format.h>

#include "base/ids.hpp"
#include "base/text.hpp"

namespace engine::permissions {
namespace {

std::optional<std::int64_t> key_of(const std::optional<RuleOwner>& task) {
  return task ? std::optional(task->key) : std::nullopt;
}

}  // namespace

bool RuleStore::exists() {
  return database_.query("SELECT 1 FROM sqlite_schema WHERE name = 'permission_rules'").next();
}

Result<> RuleStore::check(Effect effect, std::string_view rule, const std::optional<RuleOwner>& task) {
  if (const auto parsed = parse_rule(effect, rule, ""); !parsed) {
    return fail(ErrorCode::validation_failed, "`rule`: " + parsed.error().message, {{"field", "rule"}});
  }
  const auto count =
      database_.query_integer("SELECT count(*) FROM permission_rules WHERE task IS ?", {key_of(task)});
  if (std::cmp_greater_equal(count.value(), max_rules_in_list)) {
    return fail(ErrorCode::too_large,
                fmt::format("{} rules are stored already: delete one first", max_rules_in_list));
  }
  return {};
}

StoredRule RuleStore::add(Effect effect, std::string_view rule, const std::optional<RuleOwner>& task,
                          Time now) {
  auto same = select("task IS ? AND effect = ? AND rule = ?", {key_of(task), name_of(effect), trim(rule)});
  if (!same.empty()) {
    return std::move(same.front());
  }
  StoredRule stored{new_id("rule"), effect, std::string(trim(rule)),
                    task ? std::optional(task->id) : std::nullopt, now};
  database_.execute(
      "INSERT INTO permission_rules (id, task, task_id, effect, rule, created_at) VALUES (?, ?, ?, ?, ?, ?)",
      {stored.id, key_of(task), stored.task_id, name_of(effect), stored.rule, now});
  return stored;
}

bool RuleStore::remove(std::string_view id) {
  return database_.execute("DELETE FROM permission_rules WHERE id = ?", {id}) > 0;
}

std::vector<StoredRule> RuleStore::all() {
  return select("TRUE", {});
}

RuleList RuleStore::rules_of(std::optional<std::int64_t> task) {
  brain::Rows newest = database_.query(
      "SELECT count(*) || ifnull(id, ''), max(key) FROM permission_rules WHERE task IS ?", {task});
  newest.next();
  Parsed& parsed = task ? of_last_task_ : of_every_task_;
  if (parsed.version != newest.view(0)) {
    auto rules = std::make_shared<std::vector<Rule>>();
    for (const StoredRule& stored : select("task IS ?", {task})) {
      rules->push_back(parse_rule(stored.effect, stored.rule, "stored as " + stored.id).value());
    }
    parsed = {newest.text(0), std::move(rules)};
  }
  return parsed.rules;
}

void RuleStore::copy_restrictions(std::int64_t source, const RuleOwner& fork) {
  for (const StoredRule& stored : select("task = ? AND effect != 'allow'", {source})) {
    add(stored.effect, stored.rule, fork, stored.created_at);
  }
}

std::vector<StoredRule> RuleStore::select(std::string_view condition, brain::SqlValues values) {
  const std::string sql = fmt::format(
      "SELECT id, effect, rule, task_id, created_at FROM permission_rules WHERE {} ORDER BY key", condition);
  std::vector<StoredRule> rules;
  for (brain::Rows rows = database_.query(sql, values); rows.next();) {
    rules.push_back({rows.text(0), enum_named<Effect>(rows.view(1)).value(), rows.text(2),
                     rows.is_null(3) ? std::nullopt : std::optional(rows.text(3)), rows.time(4)});
  }
  return rules;
}

}  // namespace engine::permissions
