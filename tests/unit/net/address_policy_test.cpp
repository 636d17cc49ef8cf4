#include "net/address_policy.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace engine::net {
namespace {

IpAddress address(std::string_view text) {
  const auto parsed = IpAddress::parse(text);
  EXPECT_TRUE(parsed) << text;
  return parsed.value_or(IpAddress{});
}

void expect_kind(AddressKind kind, std::initializer_list<std::string_view> texts) {
  for (const auto text : texts) {
    EXPECT_EQ(kind_of(address(text)), kind) << text;
  }
}

TEST(AddressPolicy, SortsAddressesIncludingThoseInsideIpv6) {
  expect_kind(AddressKind::global, {"8.8.8.8", "172.15.255.255", "172.32.0.0", "100.128.0.0", "2606:4700::1",
                                    "::ffff:8.8.8.8", "64:ff9b::808:808"});
  expect_kind(AddressKind::loopback, {"127.9.9.9", "[::1]", "::ffff:127.0.0.1", "2002:7f00:1::"});
  expect_kind(AddressKind::private_network,
              {"10.0.0.1", "172.31.255.255", "192.168.1.1", "100.64.0.0", "fd12::1", "64:ff9b::a00:1"});
  expect_kind(AddressKind::link_local, {"169.254.1.1", "fe80::1%eth0", "::ffff:169.254.1.1", "fd00:ec2::1"});
  expect_kind(AddressKind::reserved, {"0.0.0.0", "::", "224.0.0.1", "255.255.255.255", "ff02::1",
                                      "::127.0.0.1", "2001::1", "64:ff9b:1::1", "192.0.2.1", "fec0::1"});
}

TEST(HostList, MatchesNamesWildcardsAddressesAndPorts) {
  const HostList list = HostList::parse(" Example.com., *.example.org:443 ,,[0::1]:80, fd12::1").value();
  EXPECT_TRUE(list.contains("EXAMPLE.com", 22));
  EXPECT_FALSE(list.contains("a.example.com", 22));
  EXPECT_TRUE(list.contains("a.b.example.org.", 443));
  EXPECT_FALSE(list.contains("a.example.org", 80));
  EXPECT_FALSE(list.contains("example.org", 443));
  EXPECT_FALSE(list.contains("badexample.org", 443));
  EXPECT_TRUE(list.contains("[::1]", 80));
  EXPECT_TRUE(list.contains("[fd12::1]", 1));
}

TEST(HostList, QuotesABadEntry) {
  for (const std::string entry :
       {"https://example.com", "a.com:0", "a.com:70000", "a.*.com", "*a.com", "a b", ":80"}) {
    const auto list = HostList::parse("good.com," + entry);
    ASSERT_FALSE(list) << entry;
    EXPECT_THAT(list.error().message, testing::HasSubstr(entry));
  }
}

TEST(AddressPolicy, OnlyAnExactEntryOpensAnInnerAddress) {
  const AddressPolicy policy{.allowed_hosts =
                                 HostList::parse("wiki.corp:80,*.example.com,169.254.1.1").value()};
  EXPECT_TRUE(policy.check("other.net", 80, address("8.8.8.8")));
  EXPECT_TRUE(policy.check("wiki.corp", 80, address("10.0.0.1")));
  EXPECT_FALSE(policy.check("wiki.corp", 81, address("10.0.0.1")));
  EXPECT_FALSE(policy.check("wiki.corp", 80, address("169.254.2.2")));
  EXPECT_FALSE(policy.check("a.example.com", 80, address("127.0.0.1")));
  EXPECT_TRUE(policy.check("169.254.1.1", 80, address("169.254.1.1")));
  EXPECT_FALSE(AddressPolicy{.allow_private = true}.check("a", 80, address("127.0.0.1")));
}

}  // namespace
}  // namespace engine::net
