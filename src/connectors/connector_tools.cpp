#include "connectors/connector_tools.hpp"

#include <fmt/format.h>

#include "base/off_loop.hpp"
#include "connectors/mcp/elicitation.hpp"
#include "connectors/mcp/tool_result.hpp"
#include "security/unicode.hpp"

namespace engine::connectors {

namespace {

using mcp::FaultKind;
using mcp::Outcome;

enum class Operation { call_tool, list_resources, read_resource, list_prompts, get_prompt };

ToolOutput failure_of(const mcp::Fault& fault, std::string_view server, bool read_only) {
  const std::string cause = fmt::format("the connector {}: {}", server, fault.message);
  if (fault.kind == FaultKind::stopped) {
    return tool_failure(Reason::cancelled,
                        fault.may_have_run && !read_only ? cause + "; it may have taken effect" : cause);
  }
  if (fault.may_have_run && !read_only) {
    return tool_failure(Reason::outcome_unknown,
                        cause + ". The call may have taken effect: check before repeating it.");
  }
  switch (fault.kind) {
    case FaultKind::unauthorized:
      return tool_failure(Reason::mcp_token_expired, cause);
    case FaultKind::rejected:
      return tool_failure(Reason::mcp_error, cause);
    case FaultKind::timed_out:
      return tool_failure(Reason::timeout, cause);
    default:
      return tool_failure(Reason::mcp_connection_failed, cause);
  }
}

/// Passes a server's progress to the turn's stream, and its questions to the person.
class McpCallbacks final : public mcp::Caller {
 public:
  McpCallbacks(std::string server_name, const tools::CallContext& context)
      : server_name_(std::move(server_name)), context_(context) {}

  /// After the first hundred reports, at most two a second become events.
  void on_progress(const json::object& progress) override {
    constexpr int unthrottled = 100;
    const auto now = std::chrono::steady_clock::now();
    if (++progress_events_ > unthrottled && now - last_progress_ < std::chrono::milliseconds(500)) {
      return;
    }
    last_progress_ = now;
    context_.events.emit(event::ToolProgress{.tool_call_id = context_.call_id,
                                             .progress = number_at(progress, "progress").value_or(0),
                                             .total = number_at(progress, "total"),
                                             .message = mcp::excerpt_of(string_at(progress, "message"))});
  }

  /// An answer that does not fit the form is asked for again, twice.
  Async<json::object> elicit(json::object params, std::stop_token stop) override {
    constexpr int attempts = 3;
    constexpr std::size_t max_question = 65536;
    const Question asked = mcp::question_for(server_name_, params);
    std::string complaint;
    for (int attempt = 0; attempt < attempts && asked.text.size() <= max_question; ++attempt) {
      Question question = asked;
      question.text = security::escape_invisible(complaint + question.text);
      const Answer answer = co_await context_.approver.ask(std::move(question), stop, nullptr);
      auto result = mcp::elicitation_result(params, answer);
      if (result) {
        co_return std::move(*result);
      }
      complaint = fmt::format("That answer does not fit: {}\n\n", result.error().message);
    }
    co_return json::object{{"action", "cancel"}};
  }

 private:
  std::string server_name_;
  const tools::CallContext& context_;
  int progress_events_ = 0;
  std::chrono::steady_clock::time_point last_progress_;
};

class ConnectorTool final : public tools::Tool {
 public:
  ConnectorTool(const std::shared_ptr<Connection>& connection, Operation operation,
                std::shared_ptr<const RemoteTool> remote)
      : tools::Tool({.name = connection->name() + "." + remote->name,
                     .description = remote->description,
                     .input_schema = remote->input_schema},
                    {.is_deferrable = true}),
        connection_(connection),
        ref_id_(connection->ref_id()),
        server_(connection->name()),
        is_read_only_(operation != Operation::call_tool || connection->is_read_only(*remote)),
        operation_(operation),
        remote_(std::move(remote)) {}

  [[nodiscard]] tools::CallReview review(const json::object& /*input*/,
                                         const Workspace& /*workspace*/) const override {
    return {.replayable = is_read_only_,
            .action = permissions::action::CallConnector{.ref_id = ref_id_,
                                                         .server = server_,
                                                         .tool = remote_->name,
                                                         .is_read_only = operation_ != Operation::call_tool ||
                                                                         remote_->read_only},
            // A local server may have been given a folder in the roots.
            .footprint = {.writes_more = !is_read_only_, .writes_unrecorded = !is_read_only_},
            .irreversible = !is_read_only_};
  }

  Async<ToolOutput> run(json::object input, tools::CallContext context) override {
    McpCallbacks callbacks(server_, context);
    auto output = co_await perform(std::move(input), context.stop, callbacks);
    co_return output ? std::move(*output) : failure_of(output.error(), server_, is_read_only_);
  }

 private:
  Async<Outcome<ToolOutput>> perform(json::object input, std::stop_token stop, mcp::Caller& caller) {
    const std::shared_ptr<Connection> connection = connection_.lock();
    if (!connection) {
      co_return mcp::fault(FaultKind::rejected, "it has been disconnected");
    }
    json::object result;
    std::string list_key;
    if (operation_ == Operation::call_tool) {
      result = CO_TRY(co_await connection->call_tool(*remote_, std::move(input), stop, caller));
    } else {
      ServerRequest request = request_for(std::move(input));
      request.stop = stop;
      request.caller = &caller;
      list_key = request.list_key;
      result = CO_TRY(co_await connection->request(std::move(request)));
    }
    co_return co_await off_loop(bounded_size(result),
                                [&] { return output_of(std::exchange(result, {}), list_key); });
  }

  [[nodiscard]] ServerRequest request_for(json::object input) const {
    switch (operation_) {
      case Operation::read_resource:
        return {.method = "resources/read", .params = std::move(input), .repeatable = true};
      case Operation::get_prompt:
        return {.method = "prompts/get", .params = std::move(input), .repeatable = true};
      case Operation::list_prompts:
        return {.method = "prompts/list", .list_key = "prompts", .repeatable = true};
      default:
        break;
    }
    if (flag_at(input, "templates")) {
      return {.method = "resources/templates/list", .list_key = "resourceTemplates", .repeatable = true};
    }
    return {.method = "resources/list", .list_key = "resources", .repeatable = true};
  }

  [[nodiscard]] ToolOutput output_of(const json::object& result, std::string_view list_key) const {
    switch (operation_) {
      case Operation::call_tool:
        return mcp::output_of_call(result, remote_->output_schema);
      case Operation::read_resource:
        return mcp::output_of_resource(result);
      case Operation::get_prompt:
        return mcp::output_of_prompt(result);
      default:
        return mcp::output_of_list(array_at(result, list_key));
    }
  }

  /// The connection owns its tools, and a turn may keep them after it has gone.
  std::weak_ptr<Connection> connection_;
  std::string ref_id_;
  std::string server_;
  bool is_read_only_;
  Operation operation_;
  std::shared_ptr<const RemoteTool> remote_;
};

struct StandardTool {
  Operation operation;
  std::string_view name;
  std::string_view description;
  std::string_view input_schema;
};

constexpr auto resource_tools = std::to_array<StandardTool>({
    {Operation::list_resources, "list_resources",
     "Lists the resources (documents and data) of this server, or with `templates` the patterns of further "
     "URIs.",
     R"({"type":"object","properties":{"templates":{"type":"boolean"}}})"},
    {Operation::read_resource, "read_resource", "Reads one resource of this server.",
     R"({"type":"object","properties":{"uri":{"type":"string"}},"required":["uri"],"additionalProperties":false})"},
});

constexpr auto prompt_tools = std::to_array<StandardTool>({
    {Operation::list_prompts, "list_prompts",
     "Lists the prompt templates of this server and their arguments.",
     R"({"type":"object","properties":{}})"},
    {Operation::get_prompt, "get_prompt", "Gets one prompt of this server, filled in with `arguments`.",
     R"({"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object",
         "additionalProperties":{"type":"string"}}},"required":["name"],"additionalProperties":false})"},
});

}  // namespace

tools::ToolList tools_of(const std::shared_ptr<Connection>& connection,
                         const std::shared_ptr<const Offer>& offer) {
  tools::ToolList tools;
  for (const RemoteTool& remote : offer->tools) {
    tools.push_back(std::make_shared<ConnectorTool>(connection, Operation::call_tool,
                                                    std::shared_ptr<const RemoteTool>(offer, &remote)));
  }
  const auto add = [&](const StandardTool& standard) {
    if (std::ranges::find(offer->tools, standard.name, &RemoteTool::name) == offer->tools.end()) {
      auto remote =
          std::make_shared<RemoteTool>(std::string(standard.name), std::string(standard.description),
                                       parse_stored_json(standard.input_schema).as_object());
      tools.push_back(std::make_shared<ConnectorTool>(connection, standard.operation, std::move(remote)));
    }
  };
  if (offer->has_resources) {
    std::ranges::for_each(resource_tools, add);
  }
  if (offer->has_prompts) {
    std::ranges::for_each(prompt_tools, add);
  }
  return tools;
}

}  // namespace engine::connectors
