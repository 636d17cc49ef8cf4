#pragma once

// Most of a short command's time goes to making namespaces and mounts. A turn that has run one program
// usually runs another, so the sandbox for that is started ahead, as a spare. A spare has nothing but its
// namespaces and mounts. Its command, environment, rules, recorder and proxy come when it is used, which is
// once.

#include <list>
#include <span>

#include "base/task_group.hpp"
#include "sandbox/bubblewrap.hpp"
#include "sandbox/sandboxed_process.hpp"

namespace engine::sandbox {

/// A helper in bubblewrap that waits for its plan. It exits when this is destroyed, or the Engine dies.
class Spare {
 public:
  /// `recipe` has only the descriptors that are bubblewrap's own. Null if it cannot be started.
  static std::unique_ptr<Spare> start(const Executor& executor, Recipe recipe);
  explicit Spare(const Executor& executor) : mapping_(executor) {}

  [[nodiscard]] bool is_made_from(const Recipe& recipe) const;
  /// Waits until it is set up, and says whether it is just what its recipe, made anew, would give now.
  Async<bool> is_current(const Recipe& recipe, std::stop_token stop);
  /// Sends it the descriptors that it lacks (helper/plan.hpp). Null if they could not be sent.
  std::unique_ptr<SandboxedProcess> dispatch(std::span<const int> descriptors);

 private:
  std::vector<std::string> arguments_;
  Owner owner_;
  /// The Engine's table of mounts, which reports any change since it was opened.
  FileDescriptor host_mounts_;
  net::Pipe channel_;
  std::unique_ptr<SandboxedProcess> process_;
  TaskGroup mapping_;
};

/// Keeps a few spares, each for one turn and for a short time.
class Spares {
 public:
  explicit Spares(Executor executor) : executor_(std::move(executor)) {}

  /// Starts one, unless the turn has its like or there are too many.
  void add(const std::string& turn_id, Recipe recipe);
  /// Null unless the turn has a spare that is current. `recipe` must outlive the call.
  Async<std::unique_ptr<Spare>> take(std::string turn_id, const Recipe& recipe, std::stop_token stop);
  void drop(std::string_view turn_id);

 private:
  struct Entry {
    Entry(std::string its_turn_id, std::unique_ptr<Spare> its_spare, const Executor& executor)
        : turn_id(std::move(its_turn_id)), spare(std::move(its_spare)), expiry(executor) {}

    std::string turn_id;
    std::unique_ptr<Spare> spare;
    Alarm expiry;
  };

  std::list<Entry>::iterator find(std::string_view turn_id, const Recipe& recipe);

  Executor executor_;
  /// Oldest first.
  std::list<Entry> entries_;
};

}  // namespace engine::sandbox
