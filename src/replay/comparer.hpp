#pragma once

#include <memory>

#include "replay/scratch.hpp"

namespace re2 {
class RE2;
}  // namespace re2

namespace engine::replay {

/// Compares recorded text with a replay's. It passes over what differs from one run to the next: the folder
/// of the workspace, times of day, the dates of the two runs, durations, and names that are made up at
/// random.
class Comparer {
 public:
  Comparer(const Recording& recording, const Scratch& scratch, Time now);

  [[nodiscard]] bool is_same(std::string_view recorded, std::string_view replayed) const;
  /// The first line that differs, as it was and as it is, in two indented lines.
  [[nodiscard]] std::string contrast(std::string_view recorded, std::string_view replayed) const;

 private:
  [[nodiscard]] std::string steady_part(std::string_view text) const;

  const Scratch& scratch_;
  std::shared_ptr<const re2::RE2> varying_;
};

}  // namespace engine::replay
