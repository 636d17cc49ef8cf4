#include "observability/query.hpp"

#include <map>

#include <fmt/format.h>

#include "base/clock.hpp"
#include "base/fields.hpp"
#include "base/text.hpp"

namespace engine::observability {
namespace {

constexpr std::size_t max_choices = 100;
constexpr std::size_t max_group_fields = 4;
constexpr std::size_t max_measures = 10;
constexpr std::size_t max_text = 1024;
constexpr std::int64_t max_cursor = std::int64_t{1} << 62;

using Spellings = std::map<std::string_view, std::string_view>;

std::string sql_of(const EventField& field) {
  return field.column.empty() ? fmt::format("json_extract(fields, '$.{}')", field.name)
                              : std::string(field.column);
}

std::string field_names() {
  std::vector<std::string_view> names;
  std::ranges::transform(event_fields, std::back_inserter(names), &EventField::name);
  return fmt::to_string(fmt::join(names, ", "));
}

std::optional<Parameter> typed(const json::value& value, FieldType type) {
  if (type == FieldType::text && value.is_string() && value.get_string().size() <= max_text) {
    return std::string(value.get_string());
  }
  if (type == FieldType::number && value.is_number()) {
    return value.to_number<double>();
  }
  if (type == FieldType::flag && value.is_bool()) {
    return std::int64_t{value.get_bool() ? 1 : 0};
  }
  return std::nullopt;
}

/// The SQL of a measure such as "count", "avg(cost_usd)" or "p95(duration_ms)", if it is one.
std::optional<std::string> sql_of_measure(std::string_view measure) {
  static const Spellings functions{{"sum", "total"}, {"avg", "avg"}, {"min", "min"}, {"max", "max"}};
  if (measure == "count") {
    return "count(*)";
  }
  const std::size_t opening = measure.find('(');
  if (opening == std::string_view::npos || !measure.ends_with(')')) {
    return std::nullopt;
  }
  const std::string_view function = measure.substr(0, opening);
  const EventField* field = find_field(measure.substr(opening + 1, measure.size() - opening - 2));
  if (field == nullptr || field->type == FieldType::text) {
    return std::nullopt;
  }
  if (const auto known = functions.find(function); known != functions.end()) {
    return fmt::format("{}({})", known->second, sql_of(*field));
  }
  const auto percent = function.starts_with('p') ? parse_integer(function.substr(1)) : std::nullopt;
  if (!percent || *percent < 1 || *percent > 99) {
    return std::nullopt;
  }
  return fmt::format("nearest_rank({}, {})", sql_of(*field), *percent);
}

class Compiler {
 public:
  explicit Compiler(const json::value& request) : request_(request) {}

  Result<CompiledQuery> compile() && {
    read_filters();
    read_time("since", ">=");
    read_time("until", "<");
    read_grouping();
    query_.limit = request_.integer("limit", 1, 1000).value_or(100);
    const auto order = request_.one_of("order", {"asc", "desc"});
    const auto cursor = read_cursor();
    if (query_.columns.empty()) {
      select_events(order != "asc", cursor);
    } else {
      select_groups(order == "desc", cursor.value_or(0));
    }
    return request_.result(std::move(query_));
  }

 private:
  void read_filters() {
    const json::object* filters = request_.object("where");
    if (filters == nullptr) {
      return;
    }
    for (const auto& [name, filter] : *filters) {
      const std::string path = fmt::format("where.{}", head_of(name, 100));
      const EventField* field = find_field(name);
      if (field == nullptr) {
        request_.reject(path, "is not one of the fields: " + field_names());
        return;
      }
      if (!filter.is_object()) {
        add_condition(*field, filter.is_array() ? "in" : "eq", filter, path);
      }
      for (const auto& [test, operand] : object_or_empty(filter)) {
        add_condition(*field, test, operand, fmt::format("{}.{}", path, head_of(test, 100)));
      }
    }
  }

  void add_condition(const EventField& field, std::string_view test, const json::value& operand,
                     const std::string& path) {
    static const Spellings comparisons{{"eq", "="},   {"ne", "IS NOT"}, {"lt", "<"},
                                       {"lte", "<="}, {"gt", ">"},      {"gte", ">="}};
    if (operand.is_null() || request_.error()) {
      return;
    }
    const std::string subject = sql_of(field);
    if (field.name == "task_id" && test == "eq") {
      // The index of a task's events goes by its key.
      conditions_.push_back(
          fmt::format("task = (SELECT key FROM tasks WHERE id = {})", bind(operand, field.type, path)));
    } else if (const auto known = comparisons.find(test); known != comparisons.end()) {
      conditions_.push_back(fmt::format("{} {} {}", subject, known->second, bind(operand, field.type, path)));
    } else if (test == "in") {
      conditions_.push_back(fmt::format("{} IN ({})", subject, bind_all(operand, field.type, path)));
    } else if (test == "exists") {
      conditions_.push_back(fmt::format("({} NOTNULL) = {}", subject, bind(operand, FieldType::flag, path)));
    } else if (test == "contains" && field.type == FieldType::text) {
      conditions_.push_back(fmt::format("instr({}, {})", subject, bind(operand, field.type, path)));
    } else {
      request_.reject(
          path, "is not one of the tests: eq, ne, lt, lte, gt, gte, in, exists and, for text, contains");
    }
  }

  void read_time(std::string_view name, std::string_view comparison) {
    const auto text = request_.string(name);
    if (const auto time = text ? parse_iso(*text) : std::nullopt) {
      conditions_.push_back(fmt::format("at {} {}", comparison, bind(to_microseconds(*time))));
    } else if (text) {
      request_.reject(name, "must be a date or a time in ISO 8601");
    }
  }

  std::vector<std::string> read_list(std::string_view name, std::size_t max) {
    auto list = request_.strings(name).value_or(std::vector<std::string>());
    if (list.size() > max) {
      request_.reject(name, fmt::format("must have at most {} entries", max));
      list.clear();
    }
    return list;
  }

  void read_grouping() {
    for (const std::string& name : read_list("group_by", max_group_fields)) {
      if (const EventField* field = find_field(name)) {
        query_.columns.push_back({name, field->type});
        keys_.push_back(sql_of(*field));
      } else {
        request_.reject("group_by", "must list only these fields: " + field_names());
      }
    }
    selected_ = keys_;
    auto measures = read_list("measures", max_measures);
    if (measures.empty() && !keys_.empty()) {
      measures.emplace_back("count");
    }
    for (const std::string& measure : measures) {
      if (auto sql = sql_of_measure(measure)) {
        query_.columns.push_back({measure, FieldType::number});
        selected_.push_back(std::move(*sql));
      } else {
        request_.reject("measures",
                        "must list only count, and sum, avg, min, max or p1 to p99 of a number or a flag, as "
                        "in p95(duration_ms)");
      }
    }
  }

  std::optional<std::int64_t> read_cursor() {
    const auto text = request_.string("cursor");
    const auto cursor = text ? parse_integer(*text) : std::nullopt;
    if (text && (!cursor || *cursor < 0 || *cursor > max_cursor)) {
      request_.reject("cursor", "must be the `next_cursor` of an earlier page");
    }
    return cursor;
  }

  void select_events(bool newest_first, std::optional<std::int64_t> cursor) {
    if (cursor) {
      conditions_.push_back(fmt::format("id {} {}", newest_first ? "<" : ">", bind(*cursor)));
    }
    query_.sql = fmt::format(
        "SELECT id, at, kind, level, task_id, message, fields FROM raven_events WHERE {} ORDER BY id {} "
        "LIMIT {}",
        fmt::join(conditions_, " AND "), newest_first ? "DESC" : "ASC", bind(query_.limit + 1));
  }

  void select_groups(bool descending, std::int64_t offset) {
    query_.offset = offset;
    query_.sql = fmt::format("SELECT {} FROM raven_events WHERE {}", fmt::join(selected_, ", "),
                             fmt::join(conditions_, " AND "));
    if (!keys_.empty()) {
      const std::string_view direction = descending ? " DESC" : " ASC";
      query_.sql += fmt::format(" GROUP BY {} ORDER BY {}{}", fmt::join(keys_, ", "),
                                fmt::join(keys_, fmt::format("{}, ", direction)), direction);
    }
    query_.sql += " LIMIT " + bind(query_.limit + 1);
    query_.sql += " OFFSET " + bind(offset);
  }

  /// Returns the placeholder.
  std::string bind(Parameter parameter) {
    query_.parameters.push_back(std::move(parameter));
    return fmt::format("?{}", query_.parameters.size());
  }

  std::string bind(const json::value& operand, FieldType type, const std::string& path) {
    constexpr std::array demands{"takes text of at most 1,024 bytes", "takes a number",
                                 "takes true or false"};
    auto parameter = typed(operand, type);
    if (!parameter) {
      request_.reject(path, demands.at(std::to_underlying(type)));
      return "";
    }
    return bind(std::move(*parameter));
  }

  std::string bind_all(const json::value& operand, FieldType type, const std::string& path) {
    if (!operand.is_array() || operand.get_array().size() > max_choices) {
      request_.reject(path, fmt::format("takes a list of at most {} values", max_choices));
      return "";
    }
    std::vector<std::string> placeholders;
    for (const json::value& choice : operand.get_array()) {
      placeholders.push_back(bind(choice, type, path));
    }
    return fmt::to_string(fmt::join(placeholders, ", "));
  }

  Fields request_;
  CompiledQuery query_;
  std::vector<std::string> conditions_{"true"};
  std::vector<std::string> keys_;
  std::vector<std::string> selected_;
};

}  // namespace

Result<CompiledQuery> compile_query(const json::value& request) {
  return Compiler(request).compile();
}

}  // namespace engine::observability
