#include <fmt/format.h>
#include <fmt/ranges.h>

#include "builtins/builtin_tools.hpp"
#include "security/unicode.hpp"
#include "vault/vault.hpp"

namespace engine::builtins {
namespace {

constexpr const char* request_secret_description =
    "Ask the user for a token or password that commands need for some hosts. You never see it: commands get "
    "a placeholder in $NAME. Never ask for one in any other way.";

constexpr std::string_view request_secret_schema = R"({
  "type": "object",
  "properties": {
    "name": {"type": "string", "description": "The variable, such as GITHUB_TOKEN."},
    "hosts": {"type": "array", "items": {"type": "string"}},
    "reason": {"type": "string"},
    "replace": {"type": "boolean", "description": "Replace a stored one that does not work."}
  },
  "required": ["name", "hosts"]
})";

class RequestSecretTool : public tools::Tool {
 public:
  explicit RequestSecretTool(const sandbox::SecretSource& secrets)
      : tools::Tool({"request_secret", request_secret_description,
                     parse_stored_json(request_secret_schema).as_object()},
                    {.summary = "request_secret(name, hosts): the only way to ask for a token or password"}),
        secrets_(secrets) {}

  [[nodiscard]] tools::CallReview review(const json::object& /*input*/,
                                         const Workspace& /*workspace*/) const override {
    return {.replayable = true, .targets = {.changes_things = true}};
  }

  Async<ToolOutput> run(json::object input, tools::CallContext context) override {
    const std::string name(string_at(input, "name"));
    const auto hosts = json::value_to<std::vector<std::string>>(input.at("hosts"));
    if (const auto usable = vault::check_binding(name, hosts); !usable) {
      co_return tool_failure(Reason::invalid_input, usable.error().message);
    }
    const bool replaces = flag_at(input, "replace");
    const auto is_settled = [&] { return !replaces && find(name) != nullptr; };
    const Answer answer = co_await context.approver.ask(
        {.kind = QuestionKind::secret,
         .text = fmt::format("Enter {}. It is sent only to {}, and the agent never sees it.{}", name,
                             fmt::join(hosts, ", "),
                             replaces ? " It replaces any stored secret of that name." : ""),
         .reason = security::escape_invisible(string_at(input, "reason")),
         .survives_restart = true},
        context.stop, is_settled);
    if (const sandbox::BoundSecret* secret = find(name);
        secret && (answer.grants_permission() || is_settled())) {
      co_return ToolOutput{
          .text = fmt::format("${} is stored, for {}. Use it in an HTTP header, or as the password in a URL.",
                              name, fmt::join(secret->host_names, ", "))};
    }
    co_return tool_failure(
        Reason::no_answer,
        "the user gave no secret" + (answer.feedback.empty() ? "" : ", and said: " + answer.feedback));
  }

 private:
  [[nodiscard]] const sandbox::BoundSecret* find(std::string_view name) const {
    return sandbox::find_secret(secrets_.bound(), name);
  }

  const sandbox::SecretSource& secrets_;
};

}  // namespace

std::shared_ptr<tools::Tool> make_request_secret_tool(const sandbox::SecretSource& secrets) {
  return std::make_shared<RequestSecretTool>(secrets);
}

}  // namespace engine::builtins
