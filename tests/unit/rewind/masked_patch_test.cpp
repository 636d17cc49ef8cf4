#include "rewind/masked_patch.hpp"

#include <gtest/gtest.h>

namespace engine::rewind {
namespace {

TEST(MaskedPatch, IsWithheldIfItHasASecretOfSeveralLines) {
  security::Secrets secrets;
  secrets.add("the first half\nthe second half");
  EXPECT_FALSE(masked_patch({.patch = "@@ -0,0 +1,2 @@\n+the first half\n+the second half\n"}, secrets));
  EXPECT_FALSE(
      masked_patch({.patch = "@@ -1,2 +1,2 @@\n-the first half\n+new\n the second half\n"}, secrets));
  const std::string harmless = "@@ -1 +1 @@\n-the first half\n+the second half\n";
  EXPECT_EQ(masked_patch({.patch = harmless}, secrets), harmless);
}

}  // namespace
}  // namespace engine::rewind
