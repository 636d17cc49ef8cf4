#include "connectors/server_entry.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "connectors/forms.hpp"

namespace engine::connectors {

namespace {

using mcp::TransportKind;

Result<std::string> expand(std::string_view text, const sandbox::Environment& variables) {
  if (!text.contains("${")) {
    return std::string(text);
  }
  static const RE2 reference(R"((?s)(.*?)\$\{(?:env:)?([A-Za-z_]\w*)(:-[^}]*)?\})");
  std::string expanded;
  re2::StringPiece rest(text.data(), text.size());
  for (std::string before, name, fallback; RE2::Consume(&rest, reference, &before, &name, &fallback);) {
    const auto found = variables.find(name);
    if (found == variables.end() && fallback.empty()) {
      return fail(
          ErrorCode::validation_failed,
          fmt::format("uses ${{{}}}, which is not set in the Engine's environment or is one of its own keys",
                      name));
    }
    expanded += before + (found != variables.end() ? found->second : fallback.substr(2));
  }
  return expanded.append(rest.data(), rest.size());
}

Result<> expand_strings(json::value& value, const sandbox::Environment& variables) {
  if (json::string* text = value.if_string()) {
    *text = TRY(expand(*text, variables));
  } else if (json::array* array = value.if_array()) {
    for (json::value& element : *array) {
      TRY(expand_strings(element, variables));
    }
  } else if (json::object* object = value.if_object()) {
    for (auto& member : *object) {
      TRY(expand_strings(member.value(), variables));
    }
  }
  return {};
}

/// People write ports and flags without quotes, so numbers and booleans count as text.
std::optional<std::string> text_of_scalar(const json::value& value) {
  if (value.is_structured() || value.is_null() ||
      (value.is_string() && std::string_view(value.get_string()).contains('\0'))) {
    return std::nullopt;
  }
  return value.is_string() ? std::string(value.get_string()) : dump(value);
}

sandbox::Environment read_text_map(Fields& fields, std::string_view name) {
  sandbox::Environment map;
  const json::object* object = fields.object(name);
  for (const auto& [key, value] : object != nullptr ? *object : json::object{}) {
    const auto text = text_of_scalar(value);
    if (key.empty() || std::string_view(key).contains('=') || std::string_view(key).contains('\0') ||
        (!text && !value.is_null())) {
      fields.reject(name, "must map names to strings");
    } else if (text) {
      map[key] = *text;
    }
  }
  return map;
}

void read_sandbox(Fields& fields, ServerEntry& entry) {
  const json::value* sandbox = fields.find("sandbox");
  if (sandbox == nullptr || sandbox->is_bool()) {
    entry.sandboxed = sandbox == nullptr || sandbox->get_bool();
    return;
  }
  Fields nested(*sandbox, fields.path_of("sandbox"));
  entry.network = nested.flag("network").value_or(true);
  entry.read_paths = nested.strings("read_paths").value_or(entry.read_paths);
  entry.write_paths = nested.strings("write_paths").value_or(entry.write_paths);
  const auto is_absolute = [](const std::string& path) {
    return path.starts_with('/') || path.starts_with("~/") || path.starts_with("${");
  };
  if (!std::ranges::all_of(entry.read_paths, is_absolute) ||
      !std::ranges::all_of(entry.write_paths, is_absolute)) {
    fields.reject("sandbox", "must give absolute paths");
  }
  fields.adopt(nested);
}

void read_program(Fields& fields, ServerEntry& entry) {
  entry.command = fields.required_string("command");
  const json::array* arguments = fields.array("args");
  for (const json::value& argument : arguments != nullptr ? *arguments : json::array{}) {
    const auto text = text_of_scalar(argument);
    if (!text) {
      fields.reject("args", "must be a list of strings");
    }
    entry.arguments.push_back(text.value_or(""));
  }
  entry.environment = read_text_map(fields, "env");
  entry.working_folder = fields.string("cwd").value_or("");
  read_sandbox(fields, entry);
}

void read_oauth(Fields& fields, oauth::ClientSettings& settings) {
  const json::value* oauth = fields.find("oauth");
  settings.is_expected = oauth != nullptr && *oauth != false;
  if (oauth == nullptr || oauth->is_bool()) {
    return;
  }
  Fields nested(*oauth, fields.path_of("oauth"));
  settings.client_id = nested.string("client_id").value_or(nested.string("clientId").value_or(""));
  settings.client_secret =
      nested.string("client_secret").value_or(nested.string("clientSecret").value_or(""));
  settings.issuer = nested.string("issuer").value_or("");
  settings.client_metadata_url = nested.string("client_metadata_url").value_or("");
  settings.assume_s256 = nested.flag("assume_s256").value_or(false);
  const auto scopes = nested.strings("scopes").value_or(std::vector<std::string>{});
  settings.scopes.insert(scopes.begin(), scopes.end());
  const auto document = parse_strict_url(settings.client_metadata_url);
  if (!settings.client_metadata_url.empty() &&
      (!document || document->scheme != "https" || document->path.size() < 2)) {
    nested.reject("client_metadata_url", "must be an HTTPS URL with a path");
  }
  fields.adopt(nested);
}

void read_address(Fields& fields, std::string_view url_field, std::string_view type, ServerEntry& entry) {
  entry.url = trim(fields.required_string(url_field));
  const std::string scheme = parse_strict_url(entry.url).value_or(net::Url{}).scheme;
  if (scheme == "ws" || scheme == "wss") {
    entry.approach.transport = TransportKind::websocket;
  } else if (scheme == "http" || scheme == "https" || entry.url.contains("${")) {
    entry.approach.transport = type == "sse" ? TransportKind::sse : TransportKind::http;
  } else {
    fields.reject(url_field, "must be an http, https, ws or wss URL");
  }
  for (const auto& [name, value] : read_text_map(fields, "headers")) {
    entry.headers.push_back({name, std::string(trim(value))});
    if (const auto problem = net::problem_with(entry.headers.back())) {
      fields.reject("headers", "cannot be sent: " + *problem);
    }
  }
  read_oauth(fields, entry.oauth);
}

void read_options(Fields& fields, ServerEntry& entry) {
  const auto duration = [&fields](std::string_view name, double min, Duration otherwise) {
    const auto seconds = fields.number(name, min, 86400);
    return seconds ? std::chrono::round<Duration>(std::chrono::duration<double>(*seconds)) : otherwise;
  };
  entry.display_name = fields.string("display_name").value_or("");
  entry.trusted = fields.flag("trusted").value_or(false);
  entry.idle_time = duration("idle_seconds", 0, entry.idle_time);
  entry.call_timeout = duration("timeout_seconds", 0.1, entry.call_timeout);
  entry.approach.timeout = duration("start_timeout_seconds", 0.1, entry.approach.timeout);
  const std::string era = fields.one_of("protocol", {"auto", "legacy", "modern"}).value_or("auto");
  if (era != "auto") {
    entry.approach.era = era == "legacy" ? mcp::Era::legacy : mcp::Era::modern;
  }
}

}  // namespace

bool ServerEntry::may_use_oauth() const {
  return (approach.transport == TransportKind::http || approach.transport == TransportKind::sse) &&
         net::header_value(headers, "Authorization").empty();
}

Result<> check_server_name(std::string_view name) {
  constexpr std::size_t max_length = 64;
  static const RE2 allowed(R"([\w-]+)");
  if (name == "skill") {
    return fail(ErrorCode::validation_failed,
                "the server name \"skill\" is taken: skills are called skill.NAME");
  }
  if (name.size() <= max_length && RE2::FullMatch({name.data(), name.size()}, allowed)) {
    return {};
  }
  return fail(ErrorCode::validation_failed,
              fmt::format("the server name \"{}\" must be 1 to 64 letters, digits, hyphens or underscores",
                          mcp::excerpt_of(name)));
}

Result<ServerEntry> parse_server_entry(const json::value& entry, const std::string& path,
                                       const sandbox::Environment* variables) {
  json::value expanded = entry;
  if (const auto done = variables != nullptr ? expand_strings(expanded, *variables) : Result<>{}; !done) {
    return fail(done.error().code, fmt::format("`{}` {}", path, done.error().message));
  }
  Fields fields(expanded, path);
  ServerEntry parsed;
  const std::string type =
      ascii_lower(fields.string("type").value_or(fields.string("transport").value_or("")));
  constexpr auto url_fields = std::to_array<std::string_view>({"url", "serverUrl", "httpUrl"});
  // Some clients write both members, and leave one blank.
  const auto is_given = [&fields](std::string_view name) {
    const json::value* value = fields.find(name);
    return value != nullptr && !(value->is_string() && trim(value->get_string()).empty());
  };
  const auto* url_field = std::ranges::find_if(url_fields, is_given);
  const bool has_command = is_given("command");
  if (has_command == (url_field != url_fields.end())) {
    fields.reject("command", "or `url` must be given, and not both", ErrorCode::invalid_request);
  } else if (has_command) {
    read_program(fields, parsed);
  } else {
    read_address(fields, *url_field, type, parsed);
  }
  read_options(fields, parsed);
  parsed.filter = read_tool_filter(fields, expanded);
  return fields.result(std::move(parsed));
}

Result<ServerEntry> check_catalog_entry(std::string_view name, const json::value& entry) {
  TRY(check_server_name(name));
  if (dump(entry).contains("${input:")) {
    return fail(ErrorCode::validation_failed,
                "only an editor can ask for ${input:...}: use ${NAME}, from the Engine's environment");
  }
  return parse_server_entry(entry, std::string(name), nullptr);
}

}  // namespace engine::connectors
