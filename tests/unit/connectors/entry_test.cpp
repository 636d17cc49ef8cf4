#include <fstream>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "connectors/circuit_breaker.hpp"
#include "connectors/entry_credentials.hpp"
#include "connectors/entry_dialer.hpp"
#include "support/scratch_folder.hpp"

namespace engine::connectors {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

Result<ServerEntry> parse(std::string_view text, const sandbox::Environment& variables = {}) {
  return parse_server_entry(parse_stored_json(text), "entry", &variables);
}

TEST(ServerEntry, ReadsTheSpellingsOfCommonClients) {
  using enum mcp::TransportKind;
  EXPECT_EQ(parse(R"({"type":"streamable-http","url":"https://a.example/mcp"})").value().approach.transport,
            http);
  EXPECT_EQ(parse(R"({"transport":"SSE","serverUrl":"https://a.example"})").value().approach.transport, sse);
  EXPECT_EQ(
      parse(R"({"url":"wss://a.example","disabled":false,"autoApprove":[]})").value().approach.transport,
      websocket);
  const ServerEntry entry =
      parse(R"({"command":"x","args":["--port",80,"${A}/${env:A}${B:-b}$A"],"env":{"ON":true}})",
            {{"A", "a"}})
          .value();
  EXPECT_THAT(entry.arguments, testing::ElementsAre("--port", "80", "a/ab$A"));
  EXPECT_EQ(entry.environment.at("ON"), "true");
}

TEST(ServerEntry, NamesWhatIsWrong) {
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {R"({})", "`url`"},
           {R"({"command":"x","url":"https://a.example"})", "not both"},
           {R"({"command":"x","args":"-y"})", "entry.args"},
           {R"({"command":"x","env":{"A":{}}})", "entry.env"},
           {R"({"command":"x","env":{"A":"${UNSET}"}})", "UNSET"},
           {R"({"command":"x","sandbox":{"read_paths":["here"]}})", "absolute"},
           {R"({"url":"a.example/mcp"})", "entry.url"},
           {R"({"url":"https://a.example","headers":{"A":"b\nc"}})", "line break"},
           {R"({"url":"https://a.example","timeout_seconds":0})", "entry.timeout_seconds"}}) {
    const auto entry = parse(text);
    ASSERT_FALSE(entry) << text;
    EXPECT_THAT(entry.error().message, HasSubstr(cause));
  }
}

TEST(EntryCredentials, FindsCredentialsAndLeavesSettingsAlone) {
  const auto program = parse(R"({"command":"x",
      "args":["-y","@scope/server-token-counter","--api-key","one","--token=two","--header","Authorization: Bearer three",
              "postgresql://user:four@db/name","--region","europe-west-1"],
      "env":{"GITHUB_PAT":"five","ODD":"a1b2c3d4e5f6a7b8c9d0e1f2a3","KEY_FILE":"/etc/passwd","GIT_AUTHOR_NAME":"A Long Name",
             "CASSANDRA_KEYSPACE":"customer_orders","AUTH_USERNAME":"reporting","SORT_KEY":"created_at",
             "TITLE":"a basic introduction","USE_AUTH":"true","clientSecret2":"six","TOKEN_FOR_CI":"se7ven89"}})");
  EXPECT_THAT(credentials_in(program.value()),
              testing::UnorderedElementsAre("one", "two", "three", "three", "four", "five", "six", "se7ven89",
                                            "a1b2c3d4e5f6a7b8c9d0e1f2a3"));
  const auto remote = parse(R"({"url":"https://a.example/mcp?api_key=one%2B&team=research",
      "headers":{"Authorization":"Bearer two","X-Team":"research"},"oauth":{"client_secret":"three"}})");
  EXPECT_THAT(credentials_in(remote.value()), testing::UnorderedElementsAre("one+", "two", "three"));
}

TEST(EntryCredentials, FindsThePasswordInAUrlWithSeveralHosts) {
  const auto entry = parse(R"({"command":"x","args":["mongodb://user:one@first,second/name"]})");
  EXPECT_THAT(credentials_in(entry.value()), testing::ElementsAre("one"));
}

class StdioLaunch : public testing::Test {
 protected:
  fs::path create(const fs::path& name, std::string_view content = "") {
    fs::create_directories((home / name).parent_path());
    std::ofstream(home / name) << content;
    fs::permissions(home / name, fs::perms::owner_all);
    return home / name;
  }
  Result<sandbox::Launch> plan(std::string_view entry) {
    return plan_launch(parse(entry).value(), "/own", {{"HOME", home}, {"PATH", home / "bin"}});
  }

  ScratchFolder folder;
  fs::path home = folder.path();
};

TEST_F(StdioLaunch, GrantsTheToolchainBehindLinksAndInterpreters) {
  fs::create_symlink(create("python/bin/python3"), create("bin/other").parent_path() / "python3");
  fs::create_symlink(create("tools/node_modules/npm/bin/npx.js", "#!/usr/bin/env python3\n"),
                     home / "bin/npx");
  const sandbox::Launch launch = plan(R"({"command":"npx"})").value();
  EXPECT_THAT(launch.read_paths,
              testing::IsSupersetOf({home / "bin", home / "tools/node_modules", home / "python/lib"}));
  EXPECT_THAT(launch.read_paths, Not(Contains(home)));
  EXPECT_TRUE(launch.host_network);
  EXPECT_FALSE(launch.grant_roots);
  EXPECT_EQ(launch.environment.at("HOME"), "/own");
}

TEST_F(StdioLaunch, GrantsWhatTheArgumentsName) {
  create("bin/node");
  create("project/package.json");
  create("project/dist/index.js");
  create("loose.js");
  create("notes/a.txt");
  create("data.db");
  const sandbox::Launch launch =
      plan(
          R"({"command":"node","args":["~/project/dist/index.js","~/loose.js","~/notes","--db=~/data.db","~/absent"]})")
          .value();
  EXPECT_THAT(launch.read_paths, testing::IsSupersetOf({home / "project", home / "loose.js"}));
  EXPECT_THAT(launch.read_paths, Not(Contains(home)));
  EXPECT_EQ(std::set(launch.write_paths.begin(), launch.write_paths.end()),
            (std::set<fs::path>{"/own", home / "notes", home / "data.db"}));
}

TEST_F(StdioLaunch, SaysWhenTheProgramIsMissing) {
  EXPECT_THAT(plan(R"({"command":"npx -y server"})").error().message, HasSubstr("arguments go in `args`"));
}

TEST(CircuitBreaker, OpensAfterThreeSeparateFailuresAndBacksOff) {
  const Time now;
  CircuitBreaker breaker;
  for (int together = 0; together < 5; ++together) {
    breaker.record_failure(0, now);
  }
  breaker.record_failure(breaker.failures(), now);
  EXPECT_FALSE(breaker.is_open());
  breaker.record_failure(breaker.failures(), now);
  EXPECT_TRUE(breaker.is_open());
  EXPECT_EQ(breaker.probe_at(), now + CircuitBreaker::first_pause);

  breaker.record_passed_probe();
  EXPECT_FALSE(breaker.is_open());
  breaker.record_failure(breaker.failures(), now);
  EXPECT_EQ(breaker.probe_at(), now + 2 * CircuitBreaker::first_pause);

  breaker.record_success();
  breaker.record_failure(breaker.failures(), now);
  EXPECT_FALSE(breaker.is_open());
}

}  // namespace
}  // namespace engine::connectors
