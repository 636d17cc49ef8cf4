#include "journal/turn_options.hpp"

#include "base/described_json.hpp"
#include "base/text.hpp"

namespace engine::journal {
namespace {

constexpr std::int64_t max_count = 1'000'000'000'000;
constexpr double max_amount = 1e9;
constexpr std::size_t max_model_name_bytes = 512;
constexpr std::size_t max_criterion_bytes = 64U << 10U;

Budget read_budget(Fields& request) {
  const json::value* given = request.find("budget");
  if (given == nullptr) {
    return {};
  }
  Fields fields(*given, "budget");
  const Budget budget{.max_steps = fields.integer("max_steps", 1, max_count),
                      .max_tokens = fields.integer("max_tokens", 1, max_count),
                      .max_seconds = fields.number("max_seconds", 0.001, max_amount),
                      .max_usd = fields.number("max_usd", 0, max_amount)};
  request.adopt(fields);
  return budget;
}

std::optional<std::string> read_criterion(Fields& outcome, std::string_view name) {
  auto text = outcome.string(name);
  if (text && (trim(*text).empty() || text->contains('\0') || text->size() > max_criterion_bytes)) {
    outcome.reject(name, "must not be blank, hold a NUL character, or be over 64 KiB");
  }
  return text;
}

std::optional<WantedOutcome> read_outcome(Fields& request) {
  if (request.object("outcome") == nullptr) {
    return std::nullopt;
  }
  Fields fields(*request.find("outcome"), request.path_of("outcome"));
  WantedOutcome outcome{read_criterion(fields, "check_command"), read_criterion(fields, "rubric")};
  outcome.max_iterations = fields.integer("max_iterations", 1, 100).value_or(outcome.max_iterations);
  outcome.timeout_seconds = fields.number("timeout_seconds", 0.1, 3600).value_or(outcome.timeout_seconds);
  request.adopt(fields);
  if (!outcome.check_command && !outcome.rubric) {
    request.reject("outcome", "needs `check_command`, `rubric` or both");
  }
  return outcome;
}

}  // namespace

TurnOptions read_turn_options(Fields& fields) {
  TurnOptions options;
  options.model = fields.string("model").value_or("");
  if (options.model.size() > max_model_name_bytes) {
    fields.reject("model", "must be at most 512 bytes");
  }
  options.effort = read_effort(fields);
  if (fields.flag("super_thinking").value_or(false) && !options.effort) {
    options.effort = Effort::high;
  }
  options.temperature = fields.number("temperature", 0, 2);
  options.max_output_tokens = fields.integer("max_output_tokens", 1, max_count);
  options.direct = fields.flag("direct").value_or(false);
  options.unattended = fields.one_of("approvals", {"ask", "deny"}) == "deny";
  options.preapproved = fields.strings("preapproved").value_or(std::vector<std::string>());
  options.permissions = read_permissions(fields);
  options.outcome = read_outcome(fields);
  options.budget = read_budget(fields);
  if (const auto* schema = fields.object("output_schema")) {
    options.output_schema = *schema;
  }
  return options;
}

BOOST_DESCRIBE_STRUCT(Budget, (), (max_steps, max_tokens, max_seconds, max_usd))
BOOST_DESCRIBE_STRUCT(WantedOutcome, (), (check_command, rubric, max_iterations, timeout_seconds))
BOOST_DESCRIBE_STRUCT(TurnOptions, (),
                      (model, effort, temperature, max_output_tokens, direct, preapproved, outcome, budget,
                       output_schema, client_tools, needs_client))

json::object to_json(const TurnOptions& options) {
  json::object stored = as_json(options);
  if (!options.caller.traceparent.empty()) {
    stored["traceparent"] = options.caller.traceparent;
    stored["tracestate"] = options.caller.tracestate;
  }
  stored["approvals"] = options.unattended ? "deny" : "ask";
  stored["permissions"] = engine::to_json(options.permissions);
  return stored;
}

}  // namespace engine::journal
