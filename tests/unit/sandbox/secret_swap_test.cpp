#include "sandbox/network/secret_swap.hpp"

#include <gmock/gmock.h>

namespace engine::sandbox {
namespace {

const std::string value = "the-value-the-value/1";

SecretSwap swap_for(std::string_view hosts, std::string_view url) {
  return {{{.placeholder = "PLACE", .value = value, .hosts = net::HostList::parse(hosts).value()}},
          net::Url::parse_web(url).value()};
}

TEST(SecretSwap, NeedsTlsUnlessTheHostIsLocalOrNamesItsPort) {
  const std::vector<std::tuple<std::string, std::string, bool>> cases{
      {"a.test", "https://a.test/", true},          {"a.test", "https://b.a.test/", false},
      {"a.test", "http://a.test/", false},          {"a.test", "http://a.test:8080/", false},
      {"a.test:8080", "http://a.test:8080/", true}, {"a.test:443", "http://a.test:443/", false},
      {"a.test:8443", "https://a.test/", false},    {"localhost", "http://localhost:8080/", true}};
  for (const auto& [hosts, url, is_filled] : cases) {
    EXPECT_EQ(swap_for(hosts, url).fill("Bearer PLACE"), is_filled ? "Bearer " + value : "Bearer PLACE")
        << url;
  }
}

TEST(SecretSwap, MasksABodyHoweverItIsSplitAndChangesNothingElse) {
  const std::string body = "the-value-" + value + value + " and the-val";
  const std::string expected = "the-value-" + std::string(2 * value.size(), '*') + " and the-val";
  for (std::size_t size = 1; size <= body.size(); ++size) {
    SecretSwap secrets = swap_for("a.test", "https://a.test/");
    std::string passed;
    for (std::size_t at = 0; at < body.size(); at += size) {
      passed += secrets.mask_piece(body.substr(at, size));
    }
    EXPECT_EQ(passed + secrets.mask_piece(""), expected) << size;
  }
}

}  // namespace
}  // namespace engine::sandbox
