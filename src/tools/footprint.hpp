#pragma once

#include <filesystem>
#include <vector>

namespace engine::tools {

/// The files and folders that a call is known to touch, as absolute, resolved paths.
struct Footprint {
  std::vector<std::filesystem::path> reads;
  std::vector<std::filesystem::path> writes;
  /// The files that a program is known to print whole. Their links are not resolved.
  std::vector<std::filesystem::path> printed;
  /// The call runs a program, which may touch more than is listed.
  bool runs_program = false;
  /// It may change files in the roots that `writes` does not list.
  bool writes_more = false;
  /// It writes through a program that it did not start, such as a connector's server, so no recorder sees it.
  bool writes_unrecorded = false;

  [[nodiscard]] bool may_write() const { return writes_more || !writes.empty(); }
};

/// Whether two calls of one reply must run in order instead of together: one writes what the other touches,
/// or a file tool writes while a program runs. Programs run beside each other unless they are known to
/// collide.
bool must_run_in_order(const Footprint& first, const Footprint& second);

}  // namespace engine::tools
