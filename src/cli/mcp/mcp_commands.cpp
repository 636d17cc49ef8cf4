#include <iostream>
#include <iterator>

#include <fmt/format.h>

#include "app/boot_failure.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/mcp/asset_api.hpp"

namespace engine::cli {
namespace {

json::object pairs_of(const std::vector<std::string>& assignments, char separator, std::string_view usage) {
  json::object pairs;
  for (const std::string_view assignment : assignments) {
    const std::size_t at = assignment.find(separator);
    if (at == std::string_view::npos) {
      throw app::BootFailure(std::string(usage));
    }
    pairs[trim(assignment.substr(0, at))] = assignment.substr(at + 1);
  }
  return pairs;
}

/// The server will not start in this folder, so what is plainly a path from here is made absolute.
std::string anchored(const std::string& word) {
  std::error_code absent;
  const bool is_path = word == "." || word == ".." || word.starts_with("./") || word.starts_with("../") ||
                       (word.contains('.') && fs::is_regular_file(word, absent));
  return is_path ? fs::absolute(word).lexically_normal().string() : word;
}

json::value entry_of(const McpAddOptions& options) {
  if (options.json == "-") {
    return app::value_or_throw(parse_json(std::string(std::istreambuf_iterator<char>(std::cin), {})));
  }
  if (!options.json.empty()) {
    return app::value_or_throw(parse_json(options.json));
  }
  if (options.target.empty()) {
    return nullptr;
  }
  const bool is_url = options.target.front().contains("://");
  if (is_url ? options.target.size() > 1 || !options.environment.empty() : !options.headers.empty()) {
    throw app::BootFailure("a URL goes with --header, and a command with --env and its arguments");
  }
  if (is_url) {
    return {{"url", options.target.front()},
            {"headers", pairs_of(options.headers, ':', "--header takes \"Name: value\"")}};
  }
  json::array arguments;
  for (std::size_t index = 1; index < options.target.size(); ++index) {
    arguments.emplace_back(anchored(options.target[index]));
  }
  return {{"command", anchored(options.target.front())},
          {"args", std::move(arguments)},
          {"env", pairs_of(options.environment, '=', "--env takes NAME=value")}};
}

json::object find_connection(AssetApi& api, std::string_view name) {
  const json::value connections = api.call("GET", "/assets/connections");
  for (const json::value& value : connections.as_array()) {
    const json::object& connection = value.as_object();
    if (string_at(connection, "server_name") == name || string_at(connection, "ref_id") == name) {
      return connection;
    }
  }
  throw app::BootFailure(fmt::format("no connection is named {}", name));
}

}  // namespace

void mcp_add(const app::Variables& environment, const McpAddOptions& options) {
  const json::value request{{"server_name", options.name}, {"server_config", entry_of(options)}};
  AssetApi api(app::value_or_throw(app::load_settings(environment)));
  json::value result = api.call("POST", "/assets/connect", request);
  while (result.as_object().contains("auth_url")) {
    fmt::print("Open this address to sign in to {}:\n{}\n", options.name,
               string_at(result.as_object(), "auth_url"));
    std::ignore = std::fflush(stdout);
    if (!api.is_serving_locally()) {
      return;
    }
    result = api.await_callback();
  }
  const std::int64_t tools = integer_at(find_connection(api, options.name), "tool_count").value_or(0);
  fmt::print("{} is connected, with {} {}.\n", options.name, tools, tools == 1 ? "tool" : "tools");
}

void mcp_list(const app::Variables& environment, bool as_json) {
  AssetApi api(app::value_or_throw(app::load_settings(environment)));
  const json::value servers = api.call("GET", "/assets/servers");
  if (as_json) {
    fmt::print("{}\n", dump(servers));
    return;
  }
  constexpr std::string_view row = "{:<24} {:<14} {:<10} {:<8} {:>5}  {}\n";
  fmt::print(row, "NAME", "STATUS", "TRANSPORT", "AUTH", "TOOLS", "PROBLEM");
  for (const json::value& value : servers.as_array()) {
    const json::object& server = value.as_object();
    fmt::print(row, string_at(server, "server_name"), string_at(server, "status"),
               string_at(server, "transport"), string_at(server, "auth_method"),
               integer_at(server, "tool_count").value_or(0), string_at(server, "problem"));
  }
}

void mcp_remove(const app::Variables& environment, const std::string& name) {
  AssetApi api(app::value_or_throw(app::load_settings(environment)));
  const json::object connection = find_connection(api, name);
  api.call("DELETE", fmt::format("/assets/connections/{}", string_at(connection, "ref_id")));
  fmt::print("{} is removed.\n", string_at(connection, "server_name"));
}

}  // namespace engine::cli
