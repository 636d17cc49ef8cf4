// Other files that the Engine reads: git's settings, restricted files and recordings.

#include "base/text.hpp"
#include "replay/recording.hpp"
#include "sandbox/helper/git/plain_settings.hpp"
#include "security/file_secrets.hpp"
#include "targets.hpp"

namespace engine::fuzz {
namespace {

namespace git = sandbox::helper::git;

/// A form feed stands between the file before a command and the file after it.
void read_git_settings(std::string_view input) {
  const std::size_t middle = input.find('\f');
  const std::string_view before = middle == std::string_view::npos ? "" : input.substr(0, middle);
  const auto earlier = git::parse_settings(before);
  if (!earlier) {
    return;
  }
  const auto kept =
      git::parse_settings(git::filter_settings(before, input.substr(middle + 1), git::is_plain).kept);
  require(kept.has_value(), "git can read what the guard leaves");
  for (const git::Setting& setting : kept.value_or(std::vector<git::Setting>())) {
    require(git::is_plain(setting) || std::ranges::count(*earlier, setting) > 0,
            "the guard leaves no new setting that could run a program");
    require(git::parse_settings(git::to_text(setting)) == std::vector{setting}, "a setting reads as written");
  }
}

void read_restricted_file(std::string_view input) {
  for (const char* name : {".env", "secrets.yaml", "credentials.json", ".netrc", ".pgpass", "token"}) {
    for (const security::scan::KnownValue& value : security::secrets_in_file(name, input)) {
      require(!value.text.empty(), "no secret is empty, since that would be found everywhere");
    }
  }
}

void read_recording(std::string_view input) {
  const auto recording = replay::parse_recording(input);
  if (!recording) {
    return;
  }
  for (const replay::RecordedFile& file : recording->files) {
    require(std::ranges::count(split(file.path, '/'), "..") == 0, "a replay writes only within its roots");
  }
  const std::string text = replay::to_text(*recording);
  const auto again = replay::parse_recording(text);
  require(again && replay::to_text(*again) == text, "a recording reads as written");
}

}  // namespace

void other_files(std::string_view input) {
  read_git_settings(input);
  read_restricted_file(input);
  read_recording(input);
}

}  // namespace engine::fuzz
