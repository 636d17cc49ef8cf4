#pragma once

#include "builtins/builtin_tools.hpp"
#include "permissions/questions.hpp"
#include "sandbox/network/gateway.hpp"
#include "support/sandbox_fixture.hpp"

namespace engine::builtins {

/// The built-in tools on a real sandbox, with a person who gives `answer`.
class ToolsFixture : public SandboxFixture, private Approver, private TurnEvents, private sandbox::HostRules {
 protected:
  tools::CallReview review(std::string_view name, const json::object& input) {
    return tool(name)->review(input);
  }

  ToolOutput call(std::string_view name, json::object input) {
    const auto called = tool(name);
    const tools::CallReview reviewed = called->review(input);
    if (reviewed.refusal) {
      return *reviewed.refusal;
    }
    return loop.run(called->run(
        std::move(input), {.task_id = "task", .approver = *this, .events = *this, .review = &reviewed}));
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
  std::optional<sandbox::HostVerdict> judge(std::string_view /*task_id*/, const net::Url& /*url*/) override {
    return sandbox::HostVerdict();
  }
  void audit(std::string_view /*task_id*/, const net::Url& /*url*/,
             const sandbox::HostVerdict& /*verdict*/) override {}

  net::HttpClient http_{loop.executor()};
  sandbox::Gateway gateway_{.http = http_,
                            .tcp = net::TcpClient(loop.executor()),
                            .rules = *this,
                            .policy = std::make_shared<net::AddressPolicy>()};
};

}  // namespace engine::builtins
