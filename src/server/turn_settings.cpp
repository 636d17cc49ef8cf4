#include "server/turn_settings.hpp"

#include "permissions/rule.hpp"
#include "server/request_fields.hpp"

namespace engine::server {
namespace {

std::string read_context(const Fields& fields) {
  const json::value* context = fields.find("context");
  if (context == nullptr) {
    return "";
  }
  return context->is_string() ? std::string(context->get_string()) : dump(*context);
}

/// The intake checks each rule. A list of any length is refused here, where a large body is on a worker.
void check_rule_counts(Fields& request) {
  if (request.object("permissions") != nullptr) {
    Fields lists(*request.find("permissions"), request.path_of("permissions"));
    for (const std::string_view effect : {"allow", "ask", "deny"}) {
      check_count(lists, effect, permissions::max_rules_in_list);
    }
    request.adopt(lists);
  }
}

}  // namespace

void read_turn_settings(Fields& fields, agent::TurnRequest& turn) {
  check_sizes(fields, {"agent", "output_schema", "preapproved"}, max_setting_bytes);
  check_values(fields, "output_schema", max_setting_values);
  turn.context = read_context(fields);
  turn.timezone = fields.string("timezone");
  turn.workspace = read_workspace(fields);
  turn.memory = read_memory_choice(fields);
  turn.labels = journal::read_label_change(fields);
  turn.options = journal::read_turn_options(fields);
  check_rule_counts(fields);
  turn.options.client_tools = read_client_tools(fields, "client_tools", "input_schema");
  turn.agent.reset();
  if (const json::value* agent = fields.find("agent")) {
    turn.agent = *agent;
  }
}

}  // namespace engine::server
