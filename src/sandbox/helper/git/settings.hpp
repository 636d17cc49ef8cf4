#pragma once

// Files in the syntax of git-config(1).

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace engine::sandbox::helper::git {

struct Setting {
  /// The section and the name are in lower case, as git compares them.
  std::string section;
  std::optional<std::string> subsection;
  std::string name;
  std::string value;
  /// Where it stands in its file: from the blanks before its name to the end of its last line.
  std::size_t start = 0;
  std::size_t end = 0;

  /// Such as "remote.origin.url".
  [[nodiscard]] std::string key() const;
  bool operator==(const Setting& other) const { return key() == other.key() && value == other.value; }
};

/// Nothing if git would refuse the text, or might read it in another way.
std::optional<std::vector<Setting>> parse_settings(std::string_view text);

/// A section that holds just this setting.
std::string to_text(const Setting& setting);

}  // namespace engine::sandbox::helper::git
