#include "journal/turn_options.hpp"

namespace engine {
namespace {

constexpr std::int64_t largest_count = 1'000'000'000'000;
constexpr double largest_amount = 1e9;

Budget read_budget(Fields& request) {
  const json::value* given = request.find("budget");
  if (given == nullptr) {
    return {};
  }
  Fields fields(*given, "budget");
  const Budget budget{.max_steps = fields.integer("max_steps", 1, largest_count),
                      .max_tokens = fields.integer("max_tokens", 1, largest_count),
                      .max_seconds = fields.number("max_seconds", 0.001, largest_amount),
                      .max_usd = fields.number("max_usd", 0, largest_amount)};
  request.adopt(fields);
  return budget;
}

}  // namespace

TurnOptions read_turn_options(Fields& fields) {
  TurnOptions options;
  const bool high_effort = fields.string("effort") == "high";
  options.thinking = fields.flag("super_thinking").value_or(false) || high_effort;
  options.direct = fields.flag("direct").value_or(false);
  options.unattended = fields.one_of("approvals", {"ask", "deny"}) == "deny";
  options.preapproved = fields.strings("preapproved").value_or(std::vector<std::string>());
  options.budget = read_budget(fields);
  if (const auto* schema = fields.object("output_schema")) {
    options.output_schema = *schema;
  }
  return options;
}

json::object to_json(const TurnOptions& options) {
  const Budget& budget = options.budget;
  return {{"super_thinking", options.thinking},
          {"direct", options.direct},
          {"approvals", options.unattended ? "deny" : "ask"},
          {"preapproved", json::value_from(options.preapproved)},
          {"budget",
           {{"max_steps", or_null(budget.max_steps)},
            {"max_tokens", or_null(budget.max_tokens)},
            {"max_seconds", or_null(budget.max_seconds)},
            {"max_usd", or_null(budget.max_usd)}}},
          {"output_schema", or_null(options.output_schema)},
          {"client_tools", options.client_tools},
          {"needs_client", options.needs_client}};
}

}  // namespace engine
