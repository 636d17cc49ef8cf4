#pragma once

#include <vector>

#include "sandbox/launch.hpp"

namespace engine::sandbox {

bool lies_within_any(const fs::path& path, const std::vector<fs::path>& folders);

/// A file or folder of the host that a confined program sees, at its own path.
struct Grant {
  enum class Kind { link, read, write };

  Kind kind;
  fs::path path;
  /// For a link, what it points to.
  fs::path target;
};

struct View {
  /// A folder comes before what it holds, and none repeats what another gives.
  std::vector<Grant> grants;
  /// The writable folders whose `.git` is to be protected.
  std::vector<fs::path> workspaces;

  [[nodiscard]] bool shows(const fs::path& path) const;
};

/// Decides what confined programs see of the host. The settings' paths are resolved once, so that no link
/// which a command plants later can redirect them.
class Views {
 public:
  explicit Views(const SandboxSettings& settings);

  [[nodiscard]] const std::vector<fs::path>& roots() const { return roots_; }
  [[nodiscard]] View view_for(const Launch& launch) const;

 private:
  void admit(const Grant& grant, std::vector<Grant>& admitted) const;
  [[nodiscard]] bool is_hidden(const fs::path& path) const;

  std::vector<fs::path> hidden_;
  std::vector<fs::path> roots_;
  std::vector<Grant> root_grants_;
  std::vector<Grant> program_grants_;
};

}  // namespace engine::sandbox
