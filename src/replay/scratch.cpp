#include "replay/scratch.hpp"

#include <cstdlib>
#include <fstream>

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/regex.hpp"

namespace engine::replay {
namespace {

bool is_in_name(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_' || character == '-';
}

/// Whether the text has that folder's path at `at`, and not a part of a longer one.
bool has_path_at(std::string_view text, std::size_t at, std::string_view folder) {
  if (!text.substr(at).starts_with(folder) || (at > 0 && (is_in_name(text[at - 1]) || text[at - 1] == '.'))) {
    return false;
  }
  std::string_view rest = text.substr(at + folder.size());
  rest.remove_prefix(rest.starts_with('.') ? 1 : 0);
  return rest.empty() || !is_in_name(rest.front());
}

/// A command may leave a folder that its owner cannot write to.
void open_up(const fs::path& folder) {
  std::error_code ignored;
  fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add, ignored);
  for (fs::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    if (fs::is_directory(entry->symlink_status(ignored))) {
      open_up(entry->path());
    }
  }
}

}  // namespace

Result<std::unique_ptr<Scratch>> Scratch::create(const Recording& recording) try {
  std::string folder = fs::canonical(fs::temp_directory_path()) / "engine-replay-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    throw fs::filesystem_error("", folder, {errno, std::generic_category()});
  }
  auto scratch = std::make_unique<Scratch>(folder, recording.roots);
  for (const fs::path& root : scratch->roots()) {
    fs::create_directories(root);
  }
  for (const RecordedFile& file : recording.files) {
    TRY(scratch->add(file));
  }
  return scratch;
} catch (const fs::filesystem_error& failure) {
  return fail(ErrorCode::unavailable,
              fmt::format("cannot create {}: {}", failure.path1().string(), failure.code().message()));
}

Scratch::~Scratch() {
  open_up(folder_);
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

fs::path Scratch::path_of(const std::string& recorded) const {
  return mirror().native() + recorded;
}

std::vector<fs::path> Scratch::roots() const {
  std::vector<fs::path> roots;
  std::ranges::transform(recorded_roots_, std::back_inserter(roots),
                         std::bind_front(&Scratch::path_of, this));
  return roots;
}

std::string Scratch::moved_in(std::string_view recorded) const {
  const std::string prefix = mirror();
  std::string text;
  for (std::size_t at = 0; at < recorded.size(); ++at) {
    const auto is_here = [&](const std::string& root) { return has_path_at(recorded, at, root); };
    if (recorded[at] == '/' && std::ranges::any_of(recorded_roots_, is_here)) {
      text += prefix;
    }
    text += recorded[at];
  }
  static const RE2 mask(R"(\[REDACTED:[a-z0-9_-]+\])");
  RE2::GlobalReplace(&text, mask, "REDACTED");
  return text;
}

json::value Scratch::with_all_moved_in(json::value recorded) const {
  if (auto* text = recorded.if_string()) {
    *text = moved_in(*text);
  } else if (auto* items = recorded.if_array()) {
    for (json::value& item : *items) {
      item = with_all_moved_in(std::move(item));
    }
  } else if (auto* members = recorded.if_object()) {
    for (auto& member : *members) {
      member.value() = with_all_moved_in(std::move(member.value()));
    }
  }
  return recorded;
}

std::string Scratch::moved_out(std::string text) const {
  RE2::GlobalReplace(&text, RE2::QuoteMeta(mirror().native()), "");
  return text;
}

Result<> Scratch::add(const RecordedFile& file) const {
  const fs::path path = path_of(file.path);
  fs::create_directories(file.type == FileType::folder ? path : path.parent_path());
  if (file.type != FileType::file) {
    return {};
  }
  const auto bytes = file.base64.empty() ? std::optional(moved_in(file.text)) : from_base64(file.base64);
  if (!bytes) {
    return fail(ErrorCode::validation_failed, fmt::format("the `base64` of {} is damaged", file.path));
  }
  if (!(std::ofstream(path, std::ios::binary) << *bytes << std::flush)) {
    return fail(ErrorCode::unavailable, "cannot write " + path.string());
  }
  if (file.executable) {
    fs::permissions(path, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
  }
  return {};
}

}  // namespace engine::replay
