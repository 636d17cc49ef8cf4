#pragma once

#include "builtins/builtin_tools.hpp"
#include "permissions/questions.hpp"
#include "sandbox/network/gateway.hpp"
#include "support/sandbox_fixture.hpp"

namespace engine::builtins {

class NoHosts : public sandbox::HostRules {
 public:
  std::optional<sandbox::HostVerdict> judge(const net::Url& /*url*/) override {
    return sandbox::HostVerdict();
  }
  void audit(const net::Url& /*url*/, const sandbox::HostVerdict& /*verdict*/) override {}
};

/// The built-in tools on a real sandbox, with a person who gives `answer`.
class ToolsFixture : public SandboxFixture,
                     private Approver,
                     private TurnEvents,
                     private sandbox::SecretSource {
 protected:
  tools::CallReview review(std::string_view name, const json::object& input) {
    return tool(name)->review(input, Workspace::of(sandbox().roots()));
  }

  ToolOutput call(std::string_view name, json::object input) {
    const auto called = tool(name);
    const tools::CallReview reviewed = review(name, input);
    if (reviewed.refusal) {
      return *reviewed.refusal;
    }
    return loop.run(called->run(std::move(input), {.task_id = "task",
                                                   .approver = *this,
                                                   .events = *this,
                                                   .review = &reviewed,
                                                   .workspace = Workspace::of(sandbox().roots()),
                                                   .hosts = std::make_shared<NoHosts>()}));
  }

  /// The text of a call that must succeed.
  std::string text(std::string_view name, json::object input) {
    const ToolOutput output = call(name, std::move(input));
    EXPECT_EQ(output.error_text(), "");
    return output.text;
  }

  void put(const fs::path& name, std::string_view content) { put_file(workspace / name, content); }
  std::string content_of(const fs::path& name) { return read_whole_file(workspace / name).value(); }

  Answer answer;
  Question asked;

 private:
  std::shared_ptr<tools::Tool> tool(std::string_view name) {
    for (const auto& offered : BuiltinTools(sandbox(), gateway_).tools()) {
      if (offered->definition().name == name) {
        return offered;
      }
    }
    throw std::invalid_argument("no such tool");
  }

  Async<Answer> ask(Question question, std::stop_token /*stop*/, IsSettled /*is_settled*/) override {
    asked = std::move(question);
    co_return answer;
  }
  void emit(Event /*event*/) override {}
  [[nodiscard]] const sandbox::BoundSecrets& bound() const override { return no_secrets_; }

  sandbox::BoundSecrets no_secrets_;
  net::HttpClient http_{loop.executor()};
  sandbox::Gateway gateway_{.http = http_,
                            .tcp = net::TcpClient(loop.executor()),
                            .policy = std::make_shared<net::AddressPolicy>(),
                            .secrets = *this,
                            .trust = sandbox::Trust({}, {})};
};

}  // namespace engine::builtins
