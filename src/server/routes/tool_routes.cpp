#include "base/off_loop.hpp"
#include "journal/masking.hpp"
#include "security/redactor.hpp"
#include "server/redacted_response.hpp"
#include "server/request_fields.hpp"
#include "server/routes/routes.hpp"
#include "skills/custom_tools.hpp"
#include "skills/rpc.hpp"

namespace engine::server {
namespace {

const char* source_of(const catalog::CustomTool& tool, const skills::CustomTools& tools) {
  return tools.is_in_catalog(tool.definition.name) ? "catalog" : "custom";
}

json::object describe(const catalog::CustomTool& tool, std::string_view source) {
  json::object described = to_json(tool);
  described["source"] = source;
  return described;
}

json::object describe(const ToolDefinition& tool) {
  const char* dotted_source = tool.name.starts_with(catalog::skill_tool_name("")) ? "skill" : "connector";
  return {{"name", tool.name},
          {"description", tool.description},
          {"input_schema", tool.input_schema},
          {"source", tool.name.contains('.') ? dotted_source : "builtin"}};
}

Async<Result<Response>> list_tools(const tools::ToolRegistry& registry, skills::CustomTools& tools,
                                   const security::Redactor& redactor, Request& /*request*/) {
  constexpr std::size_t usual_definition_bytes = 500;
  const catalog::ByName<catalog::CustomTool> custom = tools.all();
  std::map<std::string_view, const char*> sources;
  for (const auto& [name, tool] : custom) {
    sources[name] = source_of(*tool, tools);
  }
  const tools::ToolList all = registry.tools();
  json::array list;
  co_await off_loop(all.size() * usual_definition_bytes, [&] {
    for (const auto& tool : all) {
      const std::string& name = tool->definition().name;
      const auto found = custom.find(name);
      list.push_back(found == custom.end() ? describe(tool->definition())
                                           : describe(*found->second, sources.at(name)));
    }
  });
  co_return payload_response(std::move(list), redactor);
}

Async<Result<Response>> put_tool(skills::CustomTools& tools, const security::Redactor& redactor,
                                 Request& request) {
  const std::string& name = request.parameters.at("name");
  CO_TRY(tools.check_changeable(name));
  const auto tool = CO_TRY(
      co_await request.read_body([&](json::value& body) { return tools.admit(name, std::move(body)); }));
  CO_TRY(tools.put(tool));
  co_return payload_response(describe(tool, source_of(tool, tools)), redactor);
}

Async<Result<Response>> delete_tool(skills::CustomTools& tools, Request& request) {
  const std::string& name = request.parameters.at("name");
  CO_TRY(tools.remove(name));
  co_return json_response({{"status", "deleted"}, {"name", name}});
}

Response rpc_response(const ToolOutput& output, const security::Secrets& secrets) {
  json::object body{{"result", output.text}};
  if (output.error) {
    body["error"] = output.error_text();
  }
  if (!output.notes.empty()) {
    body["notes"] = json::value_from(output.notes);
  }
  json::array media;
  for (const MediaBlock& block : output.media) {
    media.push_back(journal::publish(block, secrets.mask(block.url)));
  }
  if (!media.empty()) {
    body["media"] = std::move(media);
  }
  return json_response(std::move(body));
}

struct RpcRequest {
  std::string method;
  json::object params;
  MemoryChoice memory;
};

RpcRequest read_rpc_request(Fields& fields) {
  constexpr std::size_t max_param_values = 100'000;
  std::string method = fields.required_string("method");
  check_values(fields, "params", max_param_values);
  const json::object* params = fields.object("params");
  return {std::move(method), params != nullptr ? *params : json::object(), read_memory_choice(fields)};
}

Async<Result<Response>> call(skills::Rpc& rpc, const security::Redactor& redactor, Request& request) {
  auto [method, params, choice] = CO_TRY(co_await read_fields(request, read_rpc_request));
  const MemoryAccess access = CO_TRY(choose_memory({}, {}, choice));
  const auto output = CO_TRY(co_await rpc.call(std::move(method), std::move(params), access,
                                               request.client->watch(), trace_headers_of(request)));
  co_return rpc_response(output, redactor.secrets());
}

}  // namespace

void add_tool_routes(Routes& routes, const tools::ToolRegistry& registry, skills::CustomTools& tools,
                     skills::Rpc& rpc, const security::Redactor& redactor) {
  routes.push_back({"GET", "/tools", with(list_tools, registry, tools, redactor)});
  routes.push_back({"PUT", "/tools/{name}", with(put_tool, tools, redactor)});
  routes.push_back({"DELETE", "/tools/{name}", with(delete_tool, tools)});
  routes.push_back({"POST", "/rpc", with(call, rpc, redactor)});
}

}  // namespace engine::server
