#include "tools/footprint.hpp"

#include <algorithm>

#include "base/files.hpp"

namespace engine::tools {
namespace {

bool overlaps(const fs::path& path, const std::vector<fs::path>& others) {
  return std::ranges::any_of(
      others, [&](const fs::path& other) { return is_within(path, other) || is_within(other, path); });
}

bool disturbs(const Footprint& writer, const Footprint& other) {
  if (!writer.writes.empty() && !writer.runs_program && other.runs_program) {
    return true;
  }
  return std::ranges::any_of(writer.writes, [&](const fs::path& path) {
    return overlaps(path, other.reads) || overlaps(path, other.writes);
  });
}

}  // namespace

bool must_run_in_order(const Footprint& first, const Footprint& second) {
  return disturbs(first, second) || disturbs(second, first);
}

}  // namespace engine::tools
