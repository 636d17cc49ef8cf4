#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"

namespace engine::catalog {

/// The files of one catalog, by their path within it: the stock one, or a folder.
class CatalogFiles {
 public:
  static CatalogFiles stock();
  /// Leaves out hidden files, and whatever lies in `writable`: what a tool can write must not configure the
  /// Engine.
  static Result<CatalogFiles> in_folder(const fs::path& folder, const std::vector<fs::path>& writable);

  /// The paths are sorted. `*` stands for any text without a slash, and letter case does not count.
  [[nodiscard]] std::vector<std::string> paths_matching(std::string_view pattern) const;
  void leave_out(std::string_view pattern);
  [[nodiscard]] std::vector<std::string> paths_below(const fs::path& folder) const;

  /// Where the file is on the disk, with links resolved. Nothing for a stock file or an unknown path.
  [[nodiscard]] std::optional<fs::path> location_of(const std::string& path) const;
  [[nodiscard]] std::uintmax_t size_of(const std::string& path) const;
  [[nodiscard]] Result<std::string> read_bytes(const std::string& path) const;

  /// UTF-8 text without a BOM and with LF line ends.
  [[nodiscard]] Result<std::string> read_text(const std::string& path) const;
  [[nodiscard]] Result<json::value> read_json(const std::string& path) const;

 private:
  /// A stock file has no location on the disk.
  std::map<std::string, std::optional<fs::path>> locations_;
};

std::string with_lf_line_ends(std::string text);

/// Adds the catalog file's path to `error`, and makes it `validation_failed`.
std::unexpected<Error> error_in_file(const std::string& path, Error error);

}  // namespace engine::catalog
