#include "permissions/shell/restricted_paths.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace engine::permissions {
namespace {

constexpr auto reading = PathAccess::read;
constexpr auto writing = PathAccess::write;

TEST(RestrictedPaths, SecretsAreRestrictedInAnyLetterCase) {
  for (const char* path :
       {"/w/.env", "/w/a/.ENV.Production", "/home/u/.ssh", "/home/u/.SSH/config", "/w/tls/server.key",
        "/home/u/.config/gh/hosts.yml", "/etc/shadow", "/proc/1/environ", "/dev/sda"}) {
    EXPECT_TRUE(why_restricted(path, reading)) << path;
    EXPECT_TRUE(why_restricted(path, writing)) << path;
  }
}

TEST(RestrictedPaths, WhatIsRunLaterMayBeReadButNotWritten) {
  for (const char* path :
       {"/w/.git", "/w/.git/config", "/w/lib/.Git/hooks/pre-commit", "/home/u/.bashrc", "/etc/hosts"}) {
    EXPECT_FALSE(why_restricted(path, reading)) << path;
    EXPECT_TRUE(why_restricted(path, writing)) << path;
  }
}

TEST(RestrictedPaths, LookAlikesAreFree) {
  for (const char* path :
       {"/w/.env.example", "/w/.env/bin/python", "/w/.gitignore", "/w/.github/ci.yml", "/w/etc/shadow",
        "/w/dev/sda", "/w/id_rsa.pub", "/w/.git/info/exclude", "/dev/null", "/w/src/ssh/key.py"}) {
    EXPECT_FALSE(why_restricted(path, writing)) << path;
  }
}

TEST(RestrictedPaths, APatternCountsWhenItSinglesOutARestrictedName) {
  for (const char* pattern : {"/w/.en?", "/w/.*", "/w/*.pem", "/home/u/.s[s]h/*", "/etc/*", "/w/id_*"}) {
    EXPECT_TRUE(why_pattern_restricted(pattern, reading)) << pattern;
  }
  for (const char* pattern : {"/w/*", "/w/*.json", "/w/*/*.py", "/etc/*release", "/w/s*", "/w/*config*"}) {
    EXPECT_FALSE(why_pattern_restricted(pattern, reading)) << pattern;
  }
}

TEST(RestrictedPaths, WindowsSpellingsOfARestrictedPathAreDisguises) {
  for (const char* path : {".env::$DATA", ".env:stream", "a/.env ", ".git./config", "GIT~1/config", "ENV~1",
                           R"(.git\hooks\x)", R"(\\?\C:\repo\.git\config)", R"(\\host\share\.ssh\config)"}) {
    EXPECT_TRUE(is_disguised_restricted_path(path, writing)) << path;
  }
  for (const char* path :
       {".env", "notes~1.txt", "12:30.log", "../a.", R"(a\b)", ".env.example:x", "photo~2"}) {
    EXPECT_FALSE(is_disguised_restricted_path(path, writing)) << path;
  }
}

TEST(RestrictedPaths, GlobsCoverOnlyWhatMayNotBeRead) {
  const auto globs = restricted_read_globs();
  EXPECT_THAT(globs, testing::IsSupersetOf({"**/.env", "**/.ssh", "**/*.key", "**/.docker/config.json"}));
  EXPECT_THAT(globs, testing::Not(testing::Contains("**/.bashrc")));
}

}  // namespace
}  // namespace engine::permissions
