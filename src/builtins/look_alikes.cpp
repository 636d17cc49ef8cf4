#include "builtins/look_alikes.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <re2/re2.h>
#include <utf8proc.h>

#include "security/code_points.hpp"

namespace engine::builtins {
namespace {

/// This bounds the work on the event loop. In a larger folder, the usual spellings are still found.
constexpr int max_listed_entries = 2000;
constexpr int look_options = UTF8PROC_COMPOSE | UTF8PROC_IGNORE | UTF8PROC_LUMP;

/// A name that is not UTF-8 stays as it is.
std::string mapped(std::string_view name, int options) {
  if (std::ranges::all_of(name, [](unsigned char byte) { return byte < 0x80; })) {
    return std::string(name);
  }
  utf8proc_uint8_t* bytes = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name),
                                 &bytes, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(bytes, &std::free);
  return size < 0 ? std::string(name) : std::string(bytes, bytes + size);
}

/// macOS decomposes accents, and puts a narrow space in the time of a screenshot.
std::set<std::string> usual_spellings(const std::string& look) {
  static const RE2 space_in_time(R"((\d) ([APap]\.?[Mm]))");
  std::string narrow = look;
  RE2::GlobalReplace(&narrow, space_in_time, "\\1\u202F\\2");
  return {look, narrow, mapped(look, UTF8PROC_DECOMPOSE), mapped(narrow, UTF8PROC_DECOMPOSE)};
}

}  // namespace

std::vector<std::string> look_alikes_in(const fs::path& folder, const std::string& name) {
  const std::string look = mapped(name, look_options);
  std::set<std::string> found;
  std::error_code problem;
  fs::directory_iterator entry(folder, problem);
  for (int count = 0; count < max_listed_entries && entry != fs::end(entry);
       ++count, entry.increment(problem)) {
    if (std::string other = entry->path().filename(); mapped(other, look_options) == look) {
      found.insert(std::move(other));
    }
  }
  // The look of some names, such as one with a fraction slash, is not a name.
  const bool is_name = !look.empty() && !look.contains('/') && look != "." && look != "..";
  if (entry != fs::end(entry) && is_name) {
    for (const std::string& spelling : usual_spellings(look)) {
      if (fs::exists(fs::symlink_status(folder / spelling, problem))) {
        found.insert(spelling);
      }
    }
  }
  return {found.begin(), found.end()};
}

std::string spelled_out(std::string_view name) {
  std::string spelled;
  while (!name.empty()) {
    const security::CodePoint next = security::first_code_point(name);
    const auto value =
        static_cast<std::uint32_t>(next.value == security::CodePoint::invalid ? U'\uFFFD' : next.value);
    if (value >= ' ' && value <= '~') {
      spelled += name.front();
    } else {
      spelled += value <= 0xFFFF ? fmt::format("\\u{:04x}", value) : std::string(name.substr(0, next.size));
    }
    name.remove_prefix(std::max<std::size_t>(next.size, 1));
  }
  return spelled;
}

}  // namespace engine::builtins
