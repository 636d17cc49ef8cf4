#include "webhooks/webhooks.hpp"

#include <gtest/gtest.h>

namespace engine::webhooks {
namespace {

using namespace std::chrono_literals;

TEST(Retries, GrowFromASecondToAnHour) {
  Duration age = 0ms;
  Duration previous = 0ms;
  int attempts = 0;
  for (; previous < 1h; ++attempts) {
    const Duration delay = retry_delay(age);
    EXPECT_GT(delay, previous);
    age += previous = delay;
  }
  EXPECT_EQ(retry_delay(0ms), 1s);
  EXPECT_EQ(attempts, 22);
  EXPECT_EQ(retry_delay(72h), 1h);
  EXPECT_EQ(retry_delay(-1h), 1s);
}

TEST(Retries, WaitAsLongAsTheReceiverAsksUpToAnHour) {
  EXPECT_EQ(retry_delay(0ms, 2min), 2min);
  EXPECT_EQ(retry_delay(10s, 0s), 6s);
  EXPECT_EQ(retry_delay(0ms, 48h), 1h);
}

// Reading a URL contacts nothing.
TEST(ReceiverUrl, MayBePrivateButNotReservedUnlessListed) {
  const auto usual = receiver_addresses({});
  EXPECT_EQ(read_receiver_url("HTTP://Backend:80/a b#c", *usual).value(), "http://backend/a%20b");
  EXPECT_TRUE(read_receiver_url("http://10.0.0.5:3000/", *usual));
  EXPECT_EQ(read_receiver_url("http://192.0.2.1/", *usual).error().code, ErrorCode::permission_denied);
  EXPECT_TRUE(
      read_receiver_url("http://192.0.2.1/", *receiver_addresses(net::HostList::parse("192.0.2.1").value())));
}

}  // namespace
}  // namespace engine::webhooks
