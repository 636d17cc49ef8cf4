#pragma once

#include <memory>
#include <set>

#include "base/async.hpp"
#include "base/files.hpp"

namespace engine::builtins {

/// Lets one call at a time write each file, whichever task or sub-agent makes it.
class FileLocks {
 public:
  /// The file is free again when this is destroyed.
  using Lock = std::shared_ptr<void>;

  /// Null if `stop` comes first.
  Async<Lock> lock(fs::path path, std::stop_token stop) {
    while (locked_.contains(path)) {
      if (co_await unlocked_.wait(stop) == Wake::stopped) {
        co_return nullptr;
      }
    }
    co_return Lock(this, [this, entry = locked_.insert(std::move(path)).first](void* /*self*/) {
      locked_.erase(entry);
      unlocked_.notify_all();
    });
  }

 private:
  std::set<fs::path> locked_;
  Signal unlocked_;
};

}  // namespace engine::builtins
