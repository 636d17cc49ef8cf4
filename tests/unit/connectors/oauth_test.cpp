#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/event_loop.hpp"
#include "connectors/forms.hpp"
#include "connectors/oauth/challenge.hpp"
#include "connectors/oauth/web.hpp"
#include "net/url.hpp"
#include "support/loopback_server.hpp"

namespace engine::connectors::oauth {
namespace {

TEST(Challenge, ReadsOnlyTheBearerParameters) {
  const Challenge challenge =
      parse_challenge(R"(Basic realm="a, scope=\"x\"", bearer Error=insufficient_scope, scope = "b  a",)"
                      R"( resource_metadata="https://a.example/m?x=1,2", DPoP scope="other")");
  EXPECT_EQ(challenge.error, "insufficient_scope");
  EXPECT_EQ(to_text(challenge.scopes), "a b");
  EXPECT_EQ(challenge.resource_metadata, "https://a.example/m?x=1,2");
  EXPECT_EQ(parse_challenge(R"(Bearer scope="unfinished\)").scopes.size(), 1);
}

TEST(Urls, FormsKeepTextAsText) {
  const FormFields fields{{"a b", "c+d&e=f%/é"}};
  EXPECT_EQ(decode_form(encode_form(fields)), fields);
  EXPECT_EQ(decode_form("a=b+c"), (FormFields{{"a", "b c"}}));
}

TEST(Urls, AStrictUrlIsValidFromEndToEnd) {
  EXPECT_TRUE(parse_strict_url("https://a.example/done?x=1#top"));
  for (const char* text : {"https://a.example/#\r\nX-Extra: 1", "https://a.example/\"", "https:/a.example"}) {
    EXPECT_FALSE(parse_strict_url(text)) << text;
  }
}

TEST(Urls, OriginsIgnoreCaseAndDefaultPorts) {
  EXPECT_TRUE(net::have_same_origin("HTTPS://A.example:443/x", "https://a.example"));
  EXPECT_FALSE(net::have_same_origin("https://a.example@b.example", "https://a.example"));
  EXPECT_FALSE(net::have_same_origin("http://a.example", "https://a.example"));
}

TEST(Web, ARemoteServerCannotSendTheEngineToItsOwnMachine) {
  const LoopbackServer local([](LoopbackPeer& /*peer*/) {});
  EventLoop loop;
  net::HttpClient http(loop.executor());
  const Web web(http, "https://remote.example/mcp", {});
  EXPECT_THAT(loop.run(web.get(local.url())).error().message, testing::HasSubstr("not an HTTPS"));
  EXPECT_THAT(loop.run(web.get("https://localhost:" + std::to_string(local.port()))).error().message,
              testing::HasSubstr("loopback"));
  EXPECT_EQ(local.connections(), 0);
  EXPECT_FALSE(web.check_scheme("javascript://a.example/"));
}

}  // namespace
}  // namespace engine::connectors::oauth
