#pragma once

#include <span>
#include <string_view>

namespace engine {

struct EmbeddedFile {
  /// From the root of the repository, such as "migrations/0001_journal.sql".
  std::string_view path;
  std::string_view content;
};

/// Every file that base/CMakeLists.txt embeds, in path order.
std::span<const EmbeddedFile> embedded_files();

/// The content of one of them. Throws if there is no such file.
std::string_view embedded_file(std::string_view path);

}  // namespace engine
