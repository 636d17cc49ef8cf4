#include "catalog/catalog_files.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "base/embedded.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace engine::catalog {
namespace {

constexpr std::string_view stock_folder = "catalog/";
constexpr int max_folder_depth = 8;
constexpr std::uintmax_t max_text_bytes = 4U << 20U;

std::string_view stock_file(const std::string& path) {
  return embedded_file(std::string(stock_folder) + path);
}

/// Editors let people write comments and trailing commas in such files, mcp.json above all.
Result<json::value> parse_handwritten_json(std::string_view text) {
  if (trim(text).empty()) {
    return fail(ErrorCode::validation_failed, "it is empty");
  }
  json::parser parser({},
                      {.max_depth = max_json_depth, .allow_comments = true, .allow_trailing_commas = true});
  json::error_code problem;
  const std::string_view read = text.substr(0, parser.write(text, problem));
  if (!problem) {
    return parser.release();
  }
  std::string cause = problem.message();
  if (text.substr(read.size()).starts_with('`')) {
    cause = "remove the Markdown fence";
  } else if (text.substr(read.size()).starts_with('\x1B')) {
    cause = "remove the terminal's colour codes";
  }
  return fail(ErrorCode::validation_failed,
              fmt::format("invalid JSON at line {}: {}", std::ranges::count(read, '\n') + 1, cause));
}

}  // namespace

CatalogFiles CatalogFiles::stock() {
  CatalogFiles files;
  for (const EmbeddedFile& file : embedded_files()) {
    if (file.path.starts_with(stock_folder)) {
      files.locations_.emplace(file.path.substr(stock_folder.size()), std::nullopt);
    }
  }
  return files;
}

Result<CatalogFiles> CatalogFiles::in_folder(const fs::path& folder,
                                             const std::vector<fs::path>& writable) try {
  CatalogFiles files;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink);
  for (; entry != fs::recursive_directory_iterator(); ++entry) {
    const fs::path& path = entry->path();
    if (path.filename().string().starts_with('.') || entry.depth() > max_folder_depth) {
      entry.disable_recursion_pending();
    } else if (containing_folder(path, writable)) {
      log::warning("catalog",
                   fmt::format("{} is not read, since it is inside an allowed root", path.string()));
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      files.locations_.emplace(path.lexically_relative(folder), fs::canonical(path));
    }
  }
  return files;
} catch (const fs::filesystem_error& failure) {
  return fail(ErrorCode::validation_failed,
              fmt::format("cannot read CATALOG_DIR {}: {}", folder.string(), failure.code().message()));
}

std::vector<std::string> CatalogFiles::paths_matching(std::string_view pattern) const {
  std::vector<std::string> paths;
  for (const auto& [path, location] : locations_) {
    if (std::ranges::count(pattern, '/') == std::ranges::count(path, '/') &&
        matches_pattern(ascii_lower(pattern), ascii_lower(path))) {
      paths.push_back(path);
    }
  }
  return paths;
}

void CatalogFiles::leave_out(std::string_view pattern) {
  for (const std::string& path : paths_matching(pattern)) {
    locations_.erase(path);
  }
}

std::vector<std::string> CatalogFiles::paths_below(const fs::path& folder) const {
  const std::string prefix = folder / "";
  std::vector<std::string> paths;
  for (auto file = locations_.lower_bound(prefix);
       file != locations_.end() && file->first.starts_with(prefix); ++file) {
    paths.push_back(file->first);
  }
  return paths;
}

std::optional<fs::path> CatalogFiles::location_of(const std::string& path) const {
  const auto found = locations_.find(path);
  return found == locations_.end() ? std::nullopt : found->second;
}

std::uintmax_t CatalogFiles::size_of(const std::string& path) const {
  const auto& location = locations_.at(path);
  std::error_code unreadable;
  const std::uintmax_t size = location ? fs::file_size(*location, unreadable) : stock_file(path).size();
  return unreadable ? 0 : size;
}

Result<std::string> CatalogFiles::read_bytes(const std::string& path) const {
  const auto& location = locations_.at(path);
  return location ? read_whole_file(*location) : std::string(stock_file(path));
}

Result<std::string> CatalogFiles::read_text(const std::string& path) const {
  const auto& location = locations_.at(path);
  if (!location) {
    return std::string(stock_file(path));
  }
  if (size_of(path) > max_text_bytes) {
    return fail(ErrorCode::too_large, fmt::format("{} is larger than {} MiB", path, max_text_bytes >> 20U));
  }
  return with_lf_line_ends(TRY(read_text_file(*location)));
}

Result<json::value> CatalogFiles::read_json(const std::string& path) const {
  return parse_handwritten_json(TRY(read_text(path)));
}

std::string with_lf_line_ends(std::string text) {
  boost::replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  return text;
}

std::unexpected<Error> error_in_file(const std::string& path, Error error) {
  error.details["file"] = path;
  return fail(ErrorCode::validation_failed, fmt::format("catalog file {}: {}", path, error.message),
              std::move(error.details));
}

}  // namespace engine::catalog
