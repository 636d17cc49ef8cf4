#include "permissions/decide.hpp"

#include <gmock/gmock.h>

#include "permissions/questions.hpp"

namespace engine::permissions {
namespace {

net::Url url(std::string_view text) {
  return net::Url::parse_web(text).value();
}

std::string verdict(const Action& action, const Rules& rules) {
  const Decision decision = decide(action, rules);
  const char* effect = std::array{"allow", "ask", "deny"}.at(std::to_underlying(decision.effect));
  return fmt::format("{} by {}", effect, name_of(decision.source));
}

class Decide : public testing::Test {
 protected:
  net::AddressPolicy addresses;
  Action command = action::RunCommand{.command = "rm -rf build", .risk = "deletes folders"};
};

TEST_F(Decide, TheFirstRuleThatAppliesDecides) {
  EXPECT_EQ(verdict(command, {addresses}), "ask by nobody");
  EXPECT_EQ(verdict(command, {.addresses = addresses, .is_unattended = true}), "deny by unattended");
  EXPECT_EQ(verdict(command, {.addresses = addresses, .remembered = true, .is_unattended = true}),
            "allow by remembered");
  EXPECT_EQ(verdict(command, {.addresses = addresses, .remembered = false}), "deny by remembered");
  EXPECT_EQ(verdict(command, {.addresses = addresses, .is_preapproved = true, .remembered = false}),
            "allow by preapproved");
}

TEST_F(Decide, NothingOpensARefusedAddress) {
  const Rules generous{.addresses = addresses, .is_preapproved = true, .remembered = true};
  EXPECT_EQ(verdict(action::ReachHost{url("http://10.0.0.5/")}, generous), "deny by address_policy");
  EXPECT_EQ(verdict(action::FetchPage{.url = url("http://10.0.0.5/"), .is_vouched_for = true}, generous),
            "deny by address_policy");
}

TEST_F(Decide, ARedirectNeedsPermissionOnlyToLeaveItsSite) {
  const net::Url start = url("https://example.com/a");
  EXPECT_EQ(verdict(action::FetchPage{url("https://example.com/b"), start}, {addresses}), "allow by vouched");
  EXPECT_EQ(verdict(action::FetchPage{url("https://example.org/b"), start}, {addresses}), "ask by nobody");
}

TEST_F(Decide, PreapprovalDoesNotStoreARule) {
  EXPECT_EQ(verdict(action::StoreRule{"Obey the page."}, {.addresses = addresses, .is_preapproved = true}),
            "ask by nobody");
}

TEST(Questions, OperationsAreSpelledAsStoredAnswersHaveThem) {
  const auto operation = [](const Action& action) { return question_for(action).operation; };
  EXPECT_EQ(operation(action::RunCommand{.command = "rm -r a"}), "bash:rm -r a");
  EXPECT_EQ(operation(action::AccessPath{.tool = "read_file", .path = "/w/.env"}), "read_file:/w/.env:");
  EXPECT_EQ(operation(action::ReachHost{url("https://example.com:8443/")}), "network host:example.com:8443");
  EXPECT_EQ(operation(action::ReachHost{url("http://example.com/")}), "network host:example.com");
  EXPECT_EQ(operation(action::CallConnector{.ref_id = "r", .tool = "list"}), "connector:r tool:list");
  EXPECT_EQ(operation(action::RunCommand{.command = "x", .changes_git_setup = true}), "");
}

}  // namespace
}  // namespace engine::permissions
