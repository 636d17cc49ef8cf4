#include <sys/stat.h>

#include "base/bytes.hpp"
#include "builtins/tools_fixture.hpp"

namespace engine::builtins {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class FileTools : public ToolsFixture {
 protected:
  /// The file after the edit, or the error.
  std::string edited(std::string_view content, std::string_view old_text, std::string_view new_text,
                     bool all = false) {
    put("file", content);
    const ToolOutput output =
        call("edit_file",
             {{"path", "file"}, {"old_text", old_text}, {"new_text", new_text}, {"replace_all", all}});
    return !output.error ? content_of("file") : output.error_text();
  }

  /// Input that each of the five tools accepts.
  static json::object input_for(std::string_view path) {
    return {{"path", path},
            {"content", "new"},
            {"old_text", "canary"},
            {"new_text", "new"},
            {"pattern", "canary"}};
  }
  static constexpr std::array path_tools{"read_file", "write_file", "edit_file", "grep", "find"};
};

TEST_F(FileTools, ReadsTextUnaltered) {
  put("file", "\uFEFFa\u200B\r\n\tb");
  put("empty", "");
  put("latin", "caf\xE9\n");

  EXPECT_EQ(text("read_file", {{"path", "file"}}), "\uFEFFa\u200B\r\n\tb");
  EXPECT_EQ(text("read_file", {{"path", "empty"}}), "[The file is empty.]");
  EXPECT_THAT(text("read_file", {{"path", "latin"}}),
              AllOf(StartsWith("caf\uFFFD\n"), HasSubstr("not UTF-8")));
  EXPECT_THAT(call("read_file", {{"path", "absent/file"}}).error_text(), StartsWith("not_found"));
}

TEST_F(FileTools, ReadsByLine) {
  put("file", "1\n2\n3\n4");

  EXPECT_THAT(text("read_file", {{"path", "file"}, {"offset", 2}, {"limit", 2.0}}),
              StartsWith("2\n3\n\n[Lines 2 to 3. Continue with offset=4."));
  EXPECT_EQ(text("read_file", {{"path", "file"}, {"offset", 3}, {"limit", 2}}), "3\n4");
  EXPECT_THAT(call("read_file", {{"path", "file"}, {"offset", 5}}).error_text(), HasSubstr("past the end"));
}

TEST_F(FileTools, PagesAddUpToTheFile) {
  std::string content;
  for (int number = 0; number < 60'000; ++number) {
    content += number < 20'000 || number == 59'000 ? std::to_string(number) + "\n" : "€";
  }
  put("file", content);

  std::string joined;
  json::object input{{"path", "file"}};
  for (std::size_t note = 0; note != std::string::npos;) {
    const std::string page = text("read_file", input);
    ASSERT_LT(page.size(), 50'200);
    note = page.rfind("\n[");
    joined += page.substr(0, note);
    for (const std::string name : {"offset", "byte_offset"}) {
      const std::size_t at = page.find(" " + name + "=");
      input[name] = at == std::string::npos ? 0 : std::stoi(page.substr(at + name.size() + 2));
    }
  }

  EXPECT_TRUE(joined == content);
}

TEST_F(FileTools, ReadsTheStartOfAHugeFile) {
  put("huge", std::string(9000, '\n'));
  fs::resize_file(workspace / "huge", 100ULL << 30U);

  EXPECT_THAT(text("read_file", {{"path", "huge"}, {"limit", 1}}), HasSubstr("107374182400 bytes"));
  EXPECT_THAT(call("edit_file", input_for("huge")).error_text(), StartsWith("too_large"));
}

TEST_F(FileTools, ImagesAreMediaAndOtherBinariesAreNamed) {
  const std::string png = "\x89PNG\r\n\x1A\n\0\0\0\rIHDR"s;
  put("picture", png);
  put("program", "\177ELF\0\0"s);
  put("wide.txt", "\xFF\xFEh\0i\0"s);

  const ToolOutput image = call("read_file", {{"path", "picture"}});

  ASSERT_EQ(image.media.size(), 1);
  EXPECT_EQ(image.media[0].media_type, "image/png");
  EXPECT_EQ(from_base64(*image.media[0].base64), png);
  EXPECT_THAT(call("read_file", {{"path", "program"}}).error_text(), StartsWith("binary_file"));
  EXPECT_THAT(call("read_file", {{"path", "wide.txt"}}).text, StartsWith("hi\n"));
}

TEST_F(FileTools, WritingMakesFoldersAndKeepsModeBomAndLineEnds) {
  put("script", "\uFEFFold\r\n");
  fs::permissions(workspace / "script", fs::perms(0750));
  fs::create_symlink("script", workspace / "link");

  text("write_file", {{"path", "a/b/new"}, {"content", ""}});
  text("write_file", {{"path", "link"}, {"content", "one\ntwo\n"}});

  EXPECT_EQ(content_of("a/b/new"), "");
  EXPECT_EQ(content_of("script"), "\uFEFFone\r\ntwo\r\n");
  EXPECT_EQ(fs::status(workspace / "script").permissions(), fs::perms(0750));
  EXPECT_EQ(shell("ls -AF"), "a/\nlink@\nscript*\n");
}

TEST_F(FileTools, ProtectedAndReadOnlyFilesAreNotReplaced) {
  put(".git/config", "canary");
  put("locked", "canary");
  fs::permissions(workspace / "locked", fs::perms(0444));

  for (const char* path : {".git/config", "locked"}) {
    EXPECT_THAT(call("write_file", input_for(path)).error_text(), StartsWith("permission_denied")) << path;
    EXPECT_EQ(content_of(path), "canary");
  }
}

TEST_F(FileTools, AnEditKeepsEveryOtherByte) {
  EXPECT_EQ(edited("\uFEFFa\r\nb\r\n\xE9\r\n", "a\nb", "x\ny\nz"), "\uFEFFx\r\ny\r\nz\r\n\xE9\r\n");
  EXPECT_EQ(edited("\uFEFFa\r\nb\r\n", "\uFEFFa\r", "x"), "\uFEFFx\r\nb\r\n");
  EXPECT_EQ(edited("a\r\nb\r\n", "\nb\r\n", "\nc\r\n"), "a\r\nc\r\n");
  EXPECT_EQ(edited("k\nk\r\nk", "k", "1\n2", true), "1\n2\n1\r\n2\r\n1\r\n2");
  EXPECT_EQ(edited("a $& b", "$&", ""), "a  b");
}

TEST_F(FileTools, AnEditNeedsExactlyOneMatch) {
  EXPECT_THAT(edited("a\nb\na\n", "a", "c"),
              AllOf(StartsWith("ambiguous_match"), HasSubstr("lines 1 and 3")));
  EXPECT_THAT(edited("aaa", "aa", "c"), StartsWith("ambiguous_match"));
  EXPECT_THAT(edited("a", "b", "c"), StartsWith("no_match"));
  EXPECT_THAT(edited(std::string(100'000, 'a'), "a", std::string(100'000, 'b'), true),
              StartsWith("too_large"));
}

TEST_F(FileTools, NoWriteIntroducesAMask) {
  const std::string mask = "[REDACTED:engine-credential]";

  EXPECT_THAT(call("write_file", {{"path", "new"}, {"content", mask}}).error_text(), HasSubstr("mask"));
  EXPECT_THAT(edited("key", "key", mask), StartsWith("permission_denied"));
  EXPECT_EQ(edited("a " + mask, "a " + mask, "b " + mask), "b " + mask);
}

TEST_F(FileTools, NothingOutsideTheRootsIsReached) {
  put_file(folder.path() / "workspace-2/canary", "canary");
  fs::create_symlink("../workspace-2", workspace / "out");
  fs::create_symlink("../absent", workspace / "dangling");

  for (const char* name : path_tools) {
    for (const char* path :
         {"../workspace-2/canary", "out/canary", "dangling", "out/../x", "absent/../out/x", "~/x"}) {
      EXPECT_THAT(call(name, input_for(path)).error_text(), StartsWith("permission_denied"))
          << name << " " << path;
      EXPECT_FALSE(review(name, input_for(path)).action);
    }
  }
}

TEST_F(FileTools, OddPathsFailWithoutHanging) {
  ASSERT_EQ(mkfifo((workspace / "fifo").c_str(), 0600), 0);
  fs::create_symlink("loop", workspace / "loop");

  for (const char* name : path_tools) {
    EXPECT_THAT(call(name, input_for("fifo")).error_text(), StartsWith("not_a_file")) << name;
    EXPECT_THAT(call(name, input_for("loop")).error_text(), StartsWith("invalid_input")) << name;
    EXPECT_THAT(call(name, input_for("a\0b"s)).error_text(), StartsWith("invalid_input")) << name;
    EXPECT_THAT(call(name, input_for(".env::$DATA")).error_text(), StartsWith("permission_denied")) << name;
  }
  EXPECT_THAT(call("read_file", input_for(".")).error_text(), HasSubstr("is a folder"));
  EXPECT_EQ(text("grep", {{"pattern", "a"}}), "No matches.\n");
}

TEST_F(FileTools, ARestrictedPathAsksThroughALinkToo) {
  fs::create_symlink(".env", workspace / "notes");
  json::object other_content = input_for("notes");
  other_content["content"] = "other";

  const tools::CallReview reading = review("read_file", input_for("notes"));
  const tools::CallReview writing = review("write_file", input_for("notes"));

  ASSERT_TRUE(reading.action && writing.action);
  EXPECT_THAT(permissions::question_for(reading.action.value()).text,
              HasSubstr((workspace / ".env").string()));
  EXPECT_TRUE(reading.replayable && !writing.replayable);
  EXPECT_THAT(writing.footprint.writes, ElementsAre(workspace / ".env"));
  EXPECT_NE(permissions::question_for(writing.action.value()).operation,
            permissions::question_for(reading.action.value()).operation);
  EXPECT_NE(permissions::question_for(writing.action.value()).operation,
            permissions::question_for(review("write_file", other_content).action.value()).operation);
  EXPECT_FALSE(review("write_file", input_for("plain")).action);
}

}  // namespace
}  // namespace engine::builtins
