#pragma once

#include <map>
#include <memory>
#include <optional>

#include "sandbox/bubblewrap.hpp"
#include "sandbox/helper/plan.hpp"
#include "sandbox/sandboxed_process.hpp"
#include "sandbox/seccomp_filter.hpp"
#include "sandbox/spares.hpp"
#include "sandbox/view.hpp"

namespace engine::sandbox {

/// Turns a Launch into a running helper, inside bubblewrap if the mode has it.
class Launcher {
 public:
  Launcher(Executor executor, SandboxSettings settings);

  [[nodiscard]] const SandboxSettings& settings() const { return settings_; }
  [[nodiscard]] const std::vector<fs::path>& roots() const { return views_.roots(); }
  /// 0 if the kernel has no Landlock.
  [[nodiscard]] int landlock_abi() const { return landlock_abi_; }
  /// Set when the Engine is root and someone else owns the first root. Programs then run as that user.
  [[nodiscard]] std::optional<Owner> acting_user() const;
  /// Where a program finds the folders that the host has at `task_folders`.
  [[nodiscard]] PrivateFolders as_seen_inside(const PrivateFolders& task_folders) const;

  /// Returns once the program runs. Without `input`, its standard input is a pipe.
  Async<Result<std::unique_ptr<SandboxedProcess>>> start(Launch launch,
                                                         std::optional<PrivateFolders> task_folders,
                                                         std::optional<std::string> input,
                                                         std::stop_token stop);
  void drop_spares(std::string_view turn_id) { spares_.drop(turn_id); }

 private:
  struct Dispatch;

  Result<Dispatch> dispatch_for(helper::Plan plan, const Launch& launch, const View& view,
                                const std::optional<std::string>& input) const;
  /// `descriptors` are the helper's. Those that bubblewrap needs are added.
  Result<Recipe> recipe_for(const Launch& launch, const View& view,
                            const std::optional<PrivateFolders>& task_folders, Owner owner,
                            std::vector<FileDescriptor> descriptors) const;
  /// Nothing if this launch may not have a spare.
  [[nodiscard]] std::optional<Recipe> recipe_for_spare(const Launch& launch, const View& view,
                                                       const std::optional<PrivateFolders>& task_folders,
                                                       Owner owner) const;
  [[nodiscard]] bool uses_bubblewrap(const Launch& launch) const;
  Result<helper::Plan> plan_for(const Launch& launch, const View& view, const PrivateFolders& task_folders);
  Result<> add_confinement(helper::Plan& plan, const Launch& launch, const View& view,
                           const PrivateFolders& folders);
  [[nodiscard]] std::optional<Owner> foreign_owner() const;
  [[nodiscard]] Result<fs::path> find_bubblewrap() const;

  Executor executor_;
  SandboxSettings settings_;
  Views views_;
  Spares spares_;
  int landlock_abi_;
  std::optional<Environment> scrubbed_;
  std::map<SocketRights, std::string> filters_;
};

}  // namespace engine::sandbox
