#include "server/turn_settings.hpp"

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

}  // namespace

void read_turn_settings(Fields& fields, agent::TurnRequest& turn) {
  turn.context = read_context(fields);
  turn.timezone = fields.string("timezone");
  turn.workspace = read_workspace(fields);
  turn.memory = read_memory_choice(fields);
  turn.labels = journal::read_label_change(fields);
  turn.options = journal::read_turn_options(fields);
  turn.options.client_tools = read_client_tools(fields, "client_tools", "input_schema");
  turn.agent.reset();
  if (const json::value* agent = fields.find("agent")) {
    turn.agent = *agent;
  }
}

}  // namespace engine::server
