// Parsers of one whole text.

#include "base/schema/schema.hpp"
#include "base/text.hpp"
#include "connectors/mcp/elicitation.hpp"
#include "connectors/mcp/inbox.hpp"
#include "connectors/mcp/request_headers.hpp"
#include "connectors/mcp/tool_result.hpp"
#include "connectors/oauth/challenge.hpp"
#include "connectors/offer.hpp"
#include "permissions/shell/command_policy.hpp"
#include "targets.hpp"

namespace engine::fuzz {
namespace {

void read_result(const json::object& result) {
  for (const ToolOutput& output :
       {connectors::mcp::output_of_call(result, object_at(result, "schema")),
        connectors::mcp::output_of_resource(result), connectors::mcp::output_of_prompt(result)}) {
    require(is_valid_utf8(output.text) && is_valid_utf8(output.error_text()), "a result is valid UTF-8");
  }
  for (const connectors::RemoteTool& tool :
       connectors::usable_tools("server", array_at(result, "tools"), true)) {
    const auto declared = connectors::mcp::header_arguments_of(tool.input_schema).value();
    for (const auto& [name, value] :
         connectors::mcp::argument_headers(declared, object_at(result, "arguments"))) {
      require((name + value).find_first_of("\r\n") == std::string::npos, "a header is one line");
    }
  }
}

}  // namespace

void policy(std::string_view input) {
  const permissions::CommandVerdict verdict = permissions::check_command(
      input, {.working_directory = "/work", .roots = {"/work"}, .home = "/home/agent"});
  require(!verdict.read_only || (!verdict.risk && verdict.writes.empty()),
          "read-only means no risk or write");
}

/// A list: the schema, and then values.
void schema(std::string_view input) {
  const auto list = parse_json(input);
  if (!list || !list->is_array() || list->get_array().empty()) {
    return;
  }
  if (const auto compiled = Schema::compile(list->get_array().front())) {
    for (const json::value& value : list->get_array()) {
      require(compiled->violations(value).empty() != compiled->first_violation(value).has_value(),
              "both ways of checking agree");
    }
  }
}

/// A message on each line, while a request waits.
void mcp_messages(std::string_view input) {
  connectors::mcp::Inbox inbox;
  const auto pending = inbox.expect(true);
  for (const auto line : std::views::split(input, '\n')) {
    inbox.deliver(std::string_view(line));
  }
  for (const json::object& question : pending->questions) {
    const json::object& params = object_at(question, "params");
    connectors::mcp::question_for("server", params);
    for (const std::string_view text : {std::string_view("accept"), string_at(params, "answer")}) {
      std::ignore = connectors::mcp::elicitation_result(
          params, {.source = Answer::Source::person, .text = std::string(text)});
    }
  }
  if (pending->reply && *pending->reply) {
    read_result(**pending->reply);
  }
  connectors::oauth::parse_challenge(input);
}

}  // namespace engine::fuzz
