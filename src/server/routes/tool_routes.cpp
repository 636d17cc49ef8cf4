#include "server/routes/tool_routes.hpp"

#include "server/redacted_response.hpp"

namespace engine {
namespace {

json::object describe(const CustomTool& tool, const CustomTools& tools) {
  json::object described = to_json(tool);
  described["source"] = tools.is_in_catalog(tool.definition.name) ? "catalog" : "custom";
  return described;
}

json::object describe(const ToolDefinition& tool) {
  const char* dotted_source = tool.name.starts_with(skill_tool_name("")) ? "skill" : "connector";
  return {{"name", tool.name},
          {"description", tool.description},
          {"input_schema", tool.input_schema},
          {"source", tool.name.contains('.') ? dotted_source : "builtin"}};
}

Async<Result<Response>> list_tools(const ToolRegistry& registry, CustomTools& tools, const Redactor& redactor,
                                   Request& /*request*/) {
  const ByName<CustomTool> custom = tools.all();
  json::array list;
  for (const auto& tool : registry.tools()) {
    const auto found = custom.find(tool->definition().name);
    list.push_back(found == custom.end() ? describe(tool->definition()) : describe(*found->second, tools));
  }
  co_return payload_response(std::move(list), redactor);
}

Async<Result<Response>> put_tool(CustomTools& tools, const Redactor& redactor, Request& request) {
  auto body = co_await request.json_body();
  const auto tool =
      body ? tools.put(request.parameters.at("name"), std::move(*body)) : std::unexpected(body.error());
  if (!tool) {
    co_return std::unexpected(tool.error());
  }
  co_return payload_response(describe(*tool, tools), redactor);
}

Async<Result<Response>> delete_tool(CustomTools& tools, Request& request) {
  const std::string& name = request.parameters.at("name");
  if (const auto removed = tools.remove(name); !removed) {
    co_return std::unexpected(removed.error());
  }
  co_return json_response({{"status", "deleted"}, {"name", name}});
}

Response rpc_response(const ToolOutput& output, const Secrets& secrets) {
  json::object body{{"result", output.text}};
  if (output.error) {
    body["error"] = output.error_text();
  }
  json::array media;
  for (const MediaBlock& block : output.media) {
    json::object source{{"type", "url"}, {"url", secrets.mask(block.url)}};
    if (block.base64) {
      source = {{"type", "base64"}, {"media_type", block.media_type}, {"data", *block.base64}};
    }
    media.push_back(json::object{{"type", name_of(block.kind)}, {"source", std::move(source)}});
  }
  if (!media.empty()) {
    body["media"] = std::move(media);
  }
  return json_response(std::move(body));
}

Async<Result<Response>> call(Rpc& rpc, const Redactor& redactor, Request& request) {
  const auto body = co_await request.json_body();
  if (!body) {
    co_return std::unexpected(body.error());
  }
  Fields fields(*body);
  std::string method = fields.required_string("method");
  const json::object* params = fields.object("params");
  if (fields.error()) {
    co_return std::unexpected(*fields.error());
  }
  const auto output = co_await rpc.call(std::move(method), params != nullptr ? *params : json::object(),
                                        request.client->watch());
  if (!output) {
    co_return std::unexpected(output.error());
  }
  co_return rpc_response(*output, redactor.secrets());
}

}  // namespace

void add_tool_routes(Routes& routes, const ToolRegistry& registry, CustomTools& tools, Rpc& rpc,
                     const Redactor& redactor) {
  routes.push_back({"GET", "/tools", with(list_tools, registry, tools, redactor)});
  routes.push_back({"PUT", "/tools/{name}", with(put_tool, tools, redactor)});
  routes.push_back({"DELETE", "/tools/{name}", with(delete_tool, tools)});
  routes.push_back({"POST", "/rpc", with(call, rpc, redactor)});
}

}  // namespace engine
