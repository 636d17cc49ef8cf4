#include <rapidcheck.h>

#include "memory/memory_fixture.hpp"

namespace engine::memory {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string exported(TestMemory& from) {
  const OpenFile file = from.loop.run(from.memory->export_bundle()).value();
  std::string bundle(1 << 20, '\0');
  bundle.resize(std::fread(bundle.data(), 1, bundle.size(), file.get()));
  return bundle;
}

Async<Result<std::string>> next_bytes(std::string_view& rest) {
  const std::string bytes(rest.substr(0, 100));
  rest.remove_prefix(bytes.size());
  co_return bytes;
}

Result<ImportReport> import_into(TestMemory& into, std::string_view bundle) {
  return into.loop.run(into.memory->import_bundle([&] { return next_bytes(bundle); }));
}

class BundleTest : public MemoryTest {
 protected:
  BundleTest() {
    say("I work at Acme", "m1", "first");
    say("Ünïcode \"quoted\" \\ ]}", "m2", "first");
    employ("Acme", "2026-01-10", "m1");
    employ("Globex", "2026-04-01", "m3");
    EXPECT_TRUE(memory->people().add("Ana", {"Annie"}, from("m4")));
    EXPECT_TRUE(memory->people().relate({.person = "Ana", .relation = "sister", .other = "user"}));
    EXPECT_TRUE(memory->soul().replace({"changed", {}, {"brief"}}, "api"));
  }

  TestMemory other;
};

TEST_F(BundleTest, AnEmptyBrainBecomesTheSameAndASecondImportChangesNothing) {
  const std::string bundle = exported(*this);
  other.memory->soul().replace_core({.identity = "another core"}).value();
  EXPECT_EQ(import_into(other, bundle)->episodes, 2);
  EXPECT_EQ(exported(other), bundle);
  EXPECT_EQ(import_into(other, bundle)->episodes, 0);
  EXPECT_EQ(exported(other), bundle);
  other.forget_task("first");
  EXPECT_THAT(other.episodes("Acme"), IsEmpty());
}

TEST_F(BundleTest, MergingKeepsOneValueAtATimeAndOnePersonToAName) {
  other.employ("Acme", "2026-01-05");
  other.employ("Initech", "2026-09-01");
  ASSERT_TRUE(other.memory->people().add("ana", {}, {}));
  ASSERT_TRUE(import_into(other, exported(*this)));
  EXPECT_THAT(other.facts("work"), ElementsAre("Works at Initech"));
  EXPECT_THAT(other.facts("work", at("2026-02-01")), ElementsAre("Works at Acme"));
  EXPECT_THAT(other.facts("work", at("2026-05-01")), ElementsAre("Works at Globex"));
  EXPECT_EQ(other.memory->people().named("Annie")->name, "ana");
}

TEST_F(BundleTest, NoPartOfABundleThatIsCutShortIsKept) {
  const std::string bundle = exported(*this);
  const std::string empty = exported(other);
  for (std::size_t size = 0; size + 1 < bundle.size(); size += 97) {
    ASSERT_FALSE(import_into(other, bundle.substr(0, size))) << size;
    ASSERT_EQ(exported(other), empty);
  }
  EXPECT_EQ(other.brain->database().query_integer("SELECT count(*) FROM memory_items"), 0);
}

TEST_F(BundleTest, ABundleMayBeWrittenByHand) {
  const std::string bundle =
      "\xEF\xBB\xBF{\r\n  \"relationships\" : [ {\"person\":\"Bo\",\"relation\":\"son\",\"other\":\"Cy\"} "
      "],\r\n"
      R"("skills": [{"name": "later"}], "episodes": [{"content": "by hand"}], "knowledge": null,)"
      R"("people": [{"name": "Bo", "aliases": ["Bobby"]}], "soul": {"patterns": ["terse"]},)"
      "\"format\": \"engine-memory\", \"version\": 1\r\n}\r\n";
  EXPECT_THAT(import_into(other, bundle)->ignored, ElementsAre("skills"));
  const std::string once = exported(other);
  ASSERT_TRUE(import_into(other, bundle));
  EXPECT_EQ(exported(other), once);
  EXPECT_EQ(other.memory->people().named("Bobby")->relationships.at(0).other, "Cy");
  EXPECT_EQ(other.memory->soul().current(), (Soul{"core", {"honesty"}, {"terse"}}));
}

TEST_F(BundleTest, ARefusalNamesItsCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{}", "not a memory bundle"},
      {"[]", "JSON object"},
      {"\xFF\xFE{", "UTF-8"},
      {R"({"format":"engine-memory","version":2})", "newer Engine"},
      {R"({"format":"engine-memory","episodes":{}})", "`episodes` of the bundle: it must be a list"},
      {R"({"episodes":[{"content":"a"},{"content":7}]})", "`episodes[1]` of the bundle: `content`"},
      {"{\"episodes\":[\n{\"content\":\"a\"},\n]}", "line 3"},
      {R"({"format":"engine-memory"} {})", "follows its end"},
  };
  for (const auto& [bundle, cause] : cases) {
    EXPECT_THAT(import_into(other, bundle).error().message, HasSubstr(cause));
  }
}

TEST_F(BundleTest, WhatBecameACredentialIsNotExported) {
  say("the word is correct-horse-battery");
  secrets.add("correct-horse-battery");
  EXPECT_FALSE(exported(*this).contains("correct-horse"));
}

/// Nothing if it is refused. The text comes one byte at a time.
std::optional<json::array> pieces_of(std::string_view text) {
  BundleSplitter splitter;
  json::array values;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    const auto pieces = splitter.feed(text.substr(at, 1));
    if (!pieces) {
      return std::nullopt;
    }
    std::ranges::transform(*pieces, std::back_inserter(values), &BundlePiece::value);
  }
  return values;
}

TEST(BundleSplitter, ReadsValuesAsTheJsonParserDoes) {
  const std::string list =
      R"(["a\ud83c \ud83c\ud83c\udf89 \\ud83c", 0.30000000000000004, -7, [[1], {"k": null}], true])";
  EXPECT_EQ(pieces_of(R"({"list":)" + list + "}"), parse_json(list)->as_array());
}

TEST(BundleSplitter, AcceptsExactlyTheObjectsThatAJsonParserDoes) {
  EXPECT_TRUE(rc::check([] {
    for (int round = 0; round < 30; ++round) {
      std::string text = R"({"a": [1, {"b":"]\"\\"}, [], "x"], "c":true,"d":[ ], "e":{"f":[2]}})";
      text.replace(*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size())),
                   *rc::gen::element(0, 1),
                   *rc::gen::element<std::string>("", " ", ",", ":", "[", "]", "{", "}", "\"", "\\", "1"));
      const auto parsed = parse_json(text);
      RC_ASSERT(pieces_of(text).has_value() == (parsed && parsed->is_object()));
    }
  }));
}

}  // namespace
}  // namespace engine::memory
