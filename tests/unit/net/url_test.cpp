#include "net/url.hpp"

#include <gtest/gtest.h>

namespace engine::net {
namespace {

std::string normalised(std::string_view given, const Url* base = nullptr) {
  const auto url = Url::parse_web(given, base);
  return url ? url->text : "refused";
}

TEST(Url, SpellingsOfOneAddressCompareEqual) {
  EXPECT_EQ(normalised(" HTTPS://Example.COM:443#top"), "https://example.com/");
  EXPECT_EQ(normalised("http://example.com/a/../B c?q=é"), "http://example.com/B%20c?q=%C3%A9");
}

TEST(Url, ASiteHasItsPortUnlessThatIsTheUsualOne) {
  EXPECT_EQ(Url::parse_web("https://example.com/a")->site(), "example.com");
  EXPECT_EQ(Url::parse_web("http://example.com:443/a")->site(), "example.com:443");
  EXPECT_EQ(Url::parse_web("http://[::1]:81/")->site(), "[::1]:81");
}

TEST(Url, ResolvesReferences) {
  const Url base = Url::parse_web("https://example.com:8443/a/b?old").value();
  EXPECT_EQ(normalised("c", &base), "https://example.com:8443/a/c");
  EXPECT_EQ(normalised("../c", &base), "https://example.com:8443/c");
  EXPECT_EQ(normalised("?new", &base), "https://example.com:8443/a/b?new");
  EXPECT_EQ(normalised("#part", &base), base.text);
  EXPECT_EQ(normalised("//example.org/c", &base), "https://example.org/c");
  EXPECT_EQ(normalised("http://example.org", &base), "http://example.org/");
}

TEST(Url, RefusesOtherSchemesAndUserNames) {
  const Url base = Url::parse_web("https://example.com/").value();
  for (const char* given :
       {"file:///tmp/a", "ftp://example.com/", "javascript:void(0)", "mailto:a@example.com",
        "data:text/plain,a", "https://example.com@example.org/", "//a:b@example.org/"}) {
    EXPECT_EQ(normalised(given, &base), "refused") << given;
  }
  EXPECT_EQ(normalised("example.com/a"), "refused");
  EXPECT_EQ(normalised(""), "refused");
}

TEST(Url, RefusesControlCharactersInTheFragment) {
  EXPECT_TRUE(net::Url::parse("https://example.com/done#top"));
  EXPECT_FALSE(net::Url::parse("https://example.com/done#top\r\nX-Extra: 1"));
}

}  // namespace
}  // namespace engine::net
