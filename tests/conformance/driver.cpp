// The client that the official MCP conformance suite runs, once per scenario. It stands in for the person and
// the model, and reaches the server only as they do: through Connectors and its tools.

#include <csignal>
#include <cstdlib>

#include <fmt/format.h>

#include "base/event_loop.hpp"
#include "brain/brain.hpp"
#include "catalog/catalog.hpp"
#include "connectors/connectors.hpp"
#include "connectors/forms.hpp"
#include "net/http_client.hpp"
#include "net/url.hpp"
#include "sandbox/sandbox.hpp"
#include "security/secrets.hpp"
#include "support/recording_sink.hpp"
#include "support/scratch_folder.hpp"

namespace engine {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets the environment
  return value != nullptr ? value : "";
}

/// Agrees to everything, with a form's defaults.
struct Person final : Approver, TurnEvents {
  Async<Answer> ask(Question question, std::stop_token /*stop*/, IsSettled /*is_settled*/) override {
    const bool has_defaults = question.text.contains("default ");
    co_return Answer{.source = Answer::Source::person, .text = has_defaults ? "accept" : "yes"};
  }
  void emit(Event /*event*/) override {}
};

class Driver {
 public:
  Driver(connectors::Connectors& connectors, net::HttpClient& browser)
      : connectors_(connectors),
        browser_(browser),
        context_(object_or_empty(parse_json(variable("MCP_CONFORMANCE_CONTEXT")).value_or(nullptr))) {}

  Async<bool> run(std::string url) {
    json::object oauth = context_;
    oauth["client_metadata_url"] = "https://conformance-test.local/client-metadata.json";
    const connectors::ConnectRequest request{.server_name = "suite",
                                             .server_config = json::object{{"url", url}, {"oauth", oauth}}};
    // A person would connect again for as long as the Engine asks for a sign-in; the suite checks that this
    // ends.
    for (bool done = false; !done;) {
      const auto connected = co_await connect(request);
      if (!connected) {
        fmt::print(stderr, "{}\n", connected.error().message);
        co_return false;
      }
      done = co_await use_tools();
    }
    co_return true;
  }

 private:
  Async<Result<connectors::ConnectResult>> connect(connectors::ConnectRequest request) {
    auto result = co_await connectors_.connect(request);
    while (result && !result->auth_url.empty()) {
      net::HttpRequest visit{.url = result->auth_url};
      const auto page = co_await browser_.fetch(std::move(visit));
      const auto redirect = net::Url::parse(page ? net::header_value(page->headers, "Location") : "");
      const connectors::FormFields query = connectors::decode_form(redirect.value_or(net::Url{}).query);
      std::map<std::string, std::string> fields(query.begin(), query.end());
      connectors::oauth::Callback callback{
          .state = fields["state"], .code = fields["code"], .error = fields["error"]};
      if (fields.contains("iss")) {
        callback.iss = fields["iss"];
      }
      result = co_await connectors_.finish_sign_in(std::move(callback));
    }
    co_return result;
  }

  /// False if the server wants another sign-in.
  Async<bool> use_tools() {
    for (const auto& [name, arguments] : calls()) {
      const auto error = (co_await call(name, arguments)).error;
      if (error && error->reason == Reason::mcp_token_expired) {
        co_return false;
      }
    }
    if (scenario_ == "http-standard-headers") {
      const json::object resource = first_listed(co_await call("list_resources", {}));
      co_await call("read_resource", {{"uri", resource.at("uri")}});
      const json::object prompt = first_listed(co_await call("list_prompts", {}));
      co_await call("get_prompt", {{"name", prompt.at("name")}});
    }
    co_return true;
  }

  std::vector<std::pair<std::string, json::object>> calls() {
    std::vector<std::pair<std::string, json::object>> calls;
    for (const json::value& given : array_at(context_, "toolCalls")) {
      calls.emplace_back(string_at(given.as_object(), "name"), object_at(given.as_object(), "arguments"));
    }
    if (!calls.empty() || scenario_ == "json-schema-ref-no-deref") {
      return calls;
    }
    const std::set<std::string> not_tools{"list_resources", "read_resource", "list_prompts", "get_prompt"};
    for (const auto& tool : connectors_.tools()) {
      const std::string name = tool->definition().name.substr(prefix.size());
      if (name == "add_numbers") {
        calls.emplace_back(name, json::object{{"a", 2}, {"b", 3}});
      } else if (name == "json_schema_2020_12_tool") {
        return {{"json_schema_echo", json::object{{"schema", tool->definition().input_schema}}}};
      } else if (scenario_ == "http-invalid-tool-headers") {
        calls.emplace_back(name, json::object{{"region", "us-west1"}});
      } else if (!not_tools.contains(name)) {
        calls.emplace_back(name, json::object{});
      }
    }
    return calls;
  }

  Async<ToolOutput> call(std::string name, json::object arguments) {
    for (const auto& tool : connectors_.tools()) {
      if (tool->definition().name == std::string(prefix) + name) {
        ToolOutput output =
            co_await tool->run(std::move(arguments), {.approver = person_, .events = person_});
        fmt::print("{}: {}{}\n", name, output.text, output.error_text());
        co_return output;
      }
    }
    throw std::runtime_error("the server has no tool named " + name);
  }

  static json::object first_listed(const ToolOutput& list) {
    return parse_stored_json(list.text.substr(0, list.text.find('\n'))).as_object();
  }

  static constexpr std::string_view prefix = "suite.";

  connectors::Connectors& connectors_;
  net::HttpClient& browser_;
  std::string scenario_ = variable("MCP_CONFORMANCE_SCENARIO");
  json::object context_;
  Person person_;
};

bool run_scenario(const std::string& url) {
  const ScratchFolder folder;
  const Clock clock;
  EventLoop loop;
  WorkerPool workers;
  RecordingSink sink;
  security::Secrets secrets;
  const catalog::Catalog catalog;
  net::HttpClient http(loop.executor());
  sandbox::Sandbox sandbox(loop.executor(), {.roots = {folder.path()}});
  const auto brain = brain::Brain::open(folder.path() / "brain.sqlite", workers, sink).value();
  const std::string own_address = "http://localhost:8000";
  connectors::Connectors connectors({.executor = loop.executor(),
                                     .clock = clock,
                                     .workers = workers,
                                     .http = http,
                                     .sandbox = sandbox,
                                     .secrets = secrets,
                                     .catalog = catalog,
                                     .folder = folder.path(),
                                     .callback_base = &own_address,
                                     .callback_path = "/assets/oauth/callback"},
                                    brain->database(),
                                    security::Fernet::from_keys(security::Fernet::generate_key()).value());
  Driver driver(connectors, http);
  const bool succeeded = loop.run(driver.run(url));
  loop.run(connectors.shut_down({}));
  workers.stop();
  loop.abandon_work();
  return succeeded;
}

}  // namespace
}  // namespace engine

int main(int count, char** arguments) try {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  return engine::run_scenario(arguments[count - 1]) ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& exception) {
  std::ignore = std::fputs(exception.what(), stderr);
  return EXIT_FAILURE;
}
