#include "sandbox/launcher.hpp"

#include <cerrno>

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/landlock.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.hpp"
#include "sandbox/helper/git/layout.hpp"
#include "sandbox/helper/path_set.hpp"
#include "sandbox/mounts.hpp"
#include "sandbox/writes/file_state.hpp"

namespace engine::sandbox {
namespace {

constexpr std::chrono::seconds setup_limit(30);
/// Threads count too. Outside a user namespace the kernel would count the user's other processes as well.
constexpr std::uint64_t process_limit = 2048;
/// The first ABI that guards Unix sockets with a path.
constexpr int landlock_abi_for_sockets = 9;

int query_landlock_abi() {
  const long abi = syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  return static_cast<int>(std::max(abi, 0L));
}

/// Like a pipe that already holds `bytes`, however many, and whose writer has gone.
Result<FileDescriptor> file_in_memory(std::string_view bytes) {
  // Some programs, such as ripgrep, take an empty file on standard input for their input.
  FileDescriptor file(bytes.empty() ? open("/dev/null", O_RDONLY | O_CLOEXEC)
                                    : memfd_create("input", MFD_CLOEXEC));
  if (!file.is_open() ||
      (!bytes.empty() && pwrite(file.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes))) {
    return fail(ErrorCode::unavailable,
                "cannot make a file in memory: " + std::generic_category().message(errno));
  }
  return file;
}

/// What the view lets a program write of its roots, which leaves out what is hidden in them. A shared `.git`
/// counts too, so that a rewind can say that its refs have changed.
std::vector<std::string> recorded_paths(const View& view) {
  std::vector<std::string> paths;
  for (const Grant& grant : view.grants) {
    if (grant.kind != Grant::Kind::write) {
      continue;
    }
    if (lies_within_any(grant.path, view.roots) || is_in_repository(grant.path.native())) {
      paths.push_back(grant.path);
    } else {
      std::ranges::copy_if(view.roots, std::back_inserter(paths),
                           [&](const fs::path& root) { return is_within(root, grant.path); });
    }
  }
  return paths;
}

/// The helper refuses the writes that would spoil another checkout, as `git worktree prune` would. Mounts are
/// not enough, since one on a file drops off when git on the host replaces that file.
void refuse_writes_to_other_checkouts(helper::Plan& plan, const View& view) {
  for (const Repository& repository : view.repositories) {
    std::vector<std::string> patterns;
    for (const fs::path& path : repository.foreign_paths()) {
      patterns.push_back(helper::literal_pattern(path.native()));
    }
    if (!patterns.empty()) {
      plan.unwritable.push_back(std::move(patterns));
    }
  }
}

/// Adds the guard of git's hooks and settings to `plan`, and returns the descriptors that go with it.
std::vector<FileDescriptor> guard_git(helper::Plan& plan, const View& view, const SandboxSettings& settings) {
  std::vector<FileDescriptor> files;
  if (view.workspaces.empty()) {
    return files;
  }
  plan.guarded.assign(view.workspaces.begin(), view.workspaces.end());
  for (const Repository& repository : view.repositories) {
    if (repository.is_outside_roots) {
      plan.guarded.push_back(repository.folder);
      plan.guarded.insert(plan.guarded.end(), repository.own_records.begin(), repository.own_records.end());
    }
  }
  plan.outer_repositories = helper::git::find_outer_repositories(plan.guarded, settings.roots);
  if (settings.mode == SandboxMode::full) {
    files = open_past_git_mounts(view, plan);
  }
  // It lies in the data folder, which no command sees.
  const fs::path path = fs::path(settings.scratch_folder).replace_filename("approved-hooks");
  FileDescriptor approved_hooks(
      open(path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (approved_hooks.is_open()) {
    plan.has_approved_hooks = true;
    files.push_back(std::move(approved_hooks));
  }
  return files;
}

bool holds_nul(const std::vector<std::string>& strings) {
  return std::ranges::any_of(strings, [](const std::string& text) { return text.contains('\0'); });
}

Async<Error> setup_failure(SandboxedProcess& process) {
  std::stop_source at_once;
  at_once.request_stop();
  const std::string message = to_valid_utf8(trim(co_await process.errors().read(at_once.get_token())));
  const std::string cause = message.empty() ? "it was stopped before the program ran" : message;
  co_return Error{.code = ErrorCode::unavailable,
                  .message = std::string(
                      trim(fmt::format("cannot set up the sandbox ({}). {}", cause, remedy_for(cause))))};
}

}  // namespace

/// The descriptors that belong to one program, and not to its sandbox. See helper/plan.hpp.
struct Launcher::Dispatch {
  /// In the order in which a spare expects them.
  [[nodiscard]] std::vector<int> as_message() const {
    std::vector<int> numbers;
    std::ranges::transform(others, std::back_inserter(numbers), &FileDescriptor::get);
    numbers.insert(numbers.end(), {input.get(), plan.get()});
    return numbers;
  }

  /// Each at the number that it has in a new helper.
  std::vector<FileDescriptor> take_in_place() {
    std::vector<FileDescriptor> descriptors(helper::proxy_descriptor);
    descriptors.at(STDIN_FILENO) = std::move(input);
    descriptors.at(helper::plan_descriptor) = std::move(plan);
    std::ranges::move(others, std::back_inserter(descriptors));
    return descriptors;
  }

  FileDescriptor input;
  FileDescriptor plan;
  /// Those from `proxy_descriptor` on.
  std::vector<FileDescriptor> others;
  // These two are the Engine's ends.
  net::Pipe input_writer;
  FileDescriptor proxy_receiver;
};

Launcher::Launcher(Executor executor, SandboxSettings settings)
    : executor_(std::move(executor)),
      settings_(std::move(settings)),
      views_(settings_),
      spares_(executor_),
      landlock_abi_(query_landlock_abi()) {}

std::optional<Owner> Launcher::foreign_owner() const {
  struct stat facts{};
  if (geteuid() != 0 || stat(roots().front().c_str(), &facts) != 0 || facts.st_uid == 0) {
    return std::nullopt;
  }
  return Owner{.user = facts.st_uid, .group = facts.st_gid};
}

std::optional<Owner> Launcher::acting_user() const {
  // Without mounts of its own, another user could not reach the task's folders.
  return settings_.mode == SandboxMode::full ? foreign_owner() : std::nullopt;
}

PrivateFolders Launcher::as_seen_inside(const PrivateFolders& task_folders) const {
  return settings_.mode == SandboxMode::full ? folders_in_bubblewrap() : task_folders;
}

Async<Result<std::unique_ptr<SandboxedProcess>>> Launcher::start(Launch launch,
                                                                 std::optional<PrivateFolders> task_folders,
                                                                 std::optional<std::string> input,
                                                                 std::stop_token stop) {
  if (access(settings_.helper.c_str(), X_OK) != 0) {
    co_return fail(ErrorCode::unavailable,
                   fmt::format("the sandbox's helper is missing. Keep it beside the Engine, as {}.",
                               settings_.helper.string()));
  }
  const View view = launch.unconfined ? View() : views_.view_for(launch);
  auto plan = CO_TRY(plan_for(launch, view, task_folders.value_or(PrivateFolders{})));
  const Owner owner{plan.user, plan.group};
  StopScope setup(executor_, stop);
  setup.stop_after(setup_limit);

  // One recipe serves both to check the spare that is there, and to start the next.
  std::optional<Recipe> for_spare = recipe_for_spare(launch, view, task_folders, owner);
  std::unique_ptr<Spare> spare;
  if (for_spare) {
    spare = co_await spares_.take(launch.turn_id, *for_spare, setup.token());
  }
  auto dispatch = CO_TRY(dispatch_for(std::move(plan), launch, view, input));
  auto process = spare ? spare->dispatch(dispatch.as_message()) : nullptr;
  std::optional<UserMapping> mapping;
  if (!process) {
    auto recipe = CO_TRY(recipe_for(launch, view, task_folders, owner, dispatch.take_in_place()));
    process = CO_TRY(SandboxedProcess::spawn(executor_, std::move(recipe.spec)));
    mapping = std::move(recipe.mapping);
  }
  process->attach(std::move(dispatch.input_writer), std::move(dispatch.proxy_receiver));
  // The helper's ends of the pipes must not stay open here.
  dispatch = Dispatch();
  if (for_spare) {
    spares_.add(launch.turn_id, std::move(*for_spare));
  }

  if (mapping) {
    CO_TRY(co_await mapping->map(owner, setup.token()));
  }
  if (!co_await process->wait_for_start(setup.token())) {
    co_return std::unexpected(co_await setup_failure(*process));
  }
  co_return process;
}

Result<Launcher::Dispatch> Launcher::dispatch_for(helper::Plan plan, const Launch& launch, const View& view,
                                                  const std::optional<std::string>& input) const {
  Dispatch dispatch;
  if (plan.proxied) {
    std::array ends{-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      return fail(ErrorCode::unavailable, "cannot make a socket: " + std::generic_category().message(errno));
    }
    dispatch.proxy_receiver = FileDescriptor(ends[0]);
    dispatch.others.emplace_back(ends[1]);
  }
  auto recorder = launch.writes != nullptr ? launch.writes->begin_recording() : std::vector<FileDescriptor>();
  if (!recorder.empty()) {
    plan.recorded = recorded_paths(view);
  }
  std::ranges::move(recorder, std::back_inserter(dispatch.others));
  if (launch.git == GitAccess::guarded) {
    std::ranges::move(guard_git(plan, view, settings_), std::back_inserter(dispatch.others));
  }
  dispatch.plan = TRY(file_in_memory(encode(plan)));
  if (input) {
    dispatch.input = TRY(file_in_memory(*input));
  } else {
    auto pipe = TRY(net::make_pipe());
    dispatch.input = std::move(pipe.read);
    dispatch.input_writer = net::Pipe(executor_, std::move(pipe.write));
  }
  return dispatch;
}

Result<Recipe> Launcher::recipe_for(const Launch& launch, const View& view,
                                    const std::optional<PrivateFolders>& task_folders, Owner owner,
                                    std::vector<FileDescriptor> descriptors) const {
  Recipe recipe{.spec = {.arguments = {settings_.helper}, .descriptors = std::move(descriptors)},
                .owner = owner};
  if (!uses_bubblewrap(launch)) {
    return recipe;
  }
  net::ProcessSpec& spec = recipe.spec;
  const auto bubblewrap = TRY(find_bubblewrap());
  spec.arguments = {bubblewrap, "--cap-drop", "ALL"};
  if (owner.user != 0) {
    spec.arguments.insert(spec.arguments.end(), {"--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"});
  }
  if (launch.shared_network) {
    join_network(spec, settings_.helper, *launch.shared_network, owner.user != 0);
  } else {
    make_own_network(spec, launch.host_network);
  }
  if (owner.user != 0 && !launch.shared_network) {
    recipe.mapping = TRY(UserMapping::prepare(executor_, spec));
  }
  wrap_in_bubblewrap(spec, settings_, view, task_folders, launch);
  return recipe;
}

std::optional<Recipe> Launcher::recipe_for_spare(const Launch& launch, const View& view,
                                                 const std::optional<PrivateFolders>& task_folders,
                                                 Owner owner) const {
  // Neither a job's network nor a pinned folder could be checked in a spare.
  if (launch.turn_id.empty() || !uses_bubblewrap(launch) || launch.shared_network ||
      !launch.limits.pinned.empty()) {
    return std::nullopt;
  }
  auto recipe =
      recipe_for(launch, view, task_folders, owner, std::vector<FileDescriptor>(helper::proxy_descriptor));
  if (!recipe || has_movable_mount_points(recipe->spec)) {
    return std::nullopt;
  }
  return std::move(*recipe);
}

bool Launcher::uses_bubblewrap(const Launch& launch) const {
  return !launch.unconfined && settings_.mode == SandboxMode::full;
}

Result<helper::Plan> Launcher::plan_for(const Launch& launch, const View& view,
                                        const PrivateFolders& task_folders) {
  if (!scrubbed_) {
    scrubbed_ = scrubbed_environment(settings_);
  }
  const PrivateFolders folders = as_seen_inside(task_folders);
  const auto is_visible = [&](const fs::path& folder) { return view.shows(folder); };
  Environment environment = launch.environment;
  environment.merge(launch.unconfined ? Environment(*scrubbed_)
                                      : fitted_to_sandbox(*scrubbed_, folders, is_visible));
  if (launch.proxy_exceptions) {
    replace_proxy_settings(environment, *launch.proxy_exceptions);
  }
  if (!launch.limits.closed.empty()) {
    // Git then compares only what the stand-in for a closed file shares with it.
    add_git_setting(environment, "core.checkStat", "minimal");
    add_git_setting(environment, "core.trustctime", "false");
  }
  const auto has_other_worktrees = [](const Repository& repository) {
    return !repository.foreign_records.empty();
  };
  if (std::ranges::any_of(view.repositories, has_other_worktrees)) {
    // `git gc` would fail, since it may not change their records.
    for (const char* name : {"gc.worktreePruneExpire", "gc.reflogExpire", "gc.reflogExpireUnreachable"}) {
      add_git_setting(environment, name, "never");
    }
  }

  helper::Plan plan{.arguments = launch.arguments,
                    .file_operation = launch.file_operation,
                    .working_folder = launch.working_folder,
                    .proxied = launch.proxy_exceptions.has_value(),
                    .confined = !launch.unconfined};
  for (const auto& [name, value] : environment) {
    plan.environment.push_back(fmt::format("{}={}", name, value));
  }
  if (plan.arguments.empty() || holds_nul(plan.arguments) || holds_nul(plan.environment)) {
    return fail(ErrorCode::invalid_request, "a command needs a program, and cannot hold a NUL character");
  }
  if (plan.working_folder.empty()) {
    const fs::path home = launch.unconfined || folders.home.empty() ? "/" : folders.home;
    const fs::path& cwd = launch.limits.workspace ? launch.limits.workspace->cwd : roots().front();
    // A file operation is given whole paths, and can make a `cwd` again that has been removed.
    plan.working_folder = launch.grant_roots && !launch.file_operation ? cwd : home;
  }
  if (plan.confined) {
    TRY(add_confinement(plan, launch, view, folders));
  }
  return plan;
}

Result<> Launcher::add_confinement(helper::Plan& plan, const Launch& launch, const View& view,
                                   const PrivateFolders& folders) {
  const bool has_namespaces = settings_.mode == SandboxMode::full;
  if (!has_namespaces && landlock_abi_ == 0) {
    return fail(ErrorCode::unavailable,
                "SANDBOX_MODE=landlock needs Landlock, which this kernel or container does not offer. Use "
                "Linux 5.13 or later with `landlock` among its security modules, or set SANDBOX_MODE=full.");
  }
  const auto is_shown = [&](const fs::path& path) { return view.shows(path); };
  // The Engine has matched the one path of a file operation against the rules itself.
  const bool needs_mounts = std::ranges::any_of(launch.limits.closed, is_shown) ||
                            std::ranges::any_of(launch.limits.read_only, is_shown);
  if (!has_namespaces && needs_mounts && !launch.file_operation) {
    return fail(ErrorCode::unavailable,
                "a deny rule names a path that exists, and SANDBOX_MODE=landlock cannot close a path within "
                "a folder. Set SANDBOX_MODE=full, or move that path out of the roots.");
  }
  plan.unwritable = launch.limits.unwritable;
  const SocketRights sockets{.local = has_namespaces || landlock_abi_ >= landlock_abi_for_sockets,
                             .internet = has_namespaces || launch.host_network};
  if (!filters_.contains(sockets)) {
    filters_.emplace(sockets, TRY(compile_seccomp_filter(sockets)));
  }
  plan.seccomp_filter = filters_.at(sockets);
  plan.memory_bytes = settings_.memory_bytes;
  plan.landlock_abi = landlock_abi_;
  plan.readable = {"/proc"};
  plan.writable = {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"};
  for (const fs::path& folder : {folders.temporary, folders.home}) {
    // The helper follows no links.
    std::error_code absent;
    plan.writable.push_back(has_namespaces ? folder : fs::canonical(folder, absent));
  }
  for (const Grant& grant : view.grants) {
    if (grant.kind != Grant::Kind::link) {
      (grant.kind == Grant::Kind::write ? plan.writable : plan.readable).push_back(grant.path);
    }
  }
  if (has_namespaces) {
    const Owner owner = acting_user().value_or(Owner{});
    plan.user = owner.user;
    plan.group = owner.group;
    plan.processes = process_limit;
    plan.listable = {"/"};
    plan.writable.insert(plan.writable.end(), {"/dev/shm", "/dev/pts", "/dev/tty"});
  } else {
    plan.override_permissions = foreign_owner().has_value();
  }
  refuse_writes_to_other_checkouts(plan, view);
  return {};
}

/// Skips any `bwrap` in a root, since a command could have written it.
Result<fs::path> Launcher::find_bubblewrap() const {
  const auto own_path = settings_.environment.find("PATH");
  const std::string path =
      fmt::format("{}:{}", system_path, own_path == settings_.environment.end() ? "" : own_path->second);
  for (const std::string_view folder : split(path, ':')) {
    std::error_code absent;
    fs::path program = folder.starts_with('/') ? fs::canonical(fs::path(folder) / "bwrap", absent) : "";
    if (!program.empty() && !lies_within_any(program, roots())) {
      return program;
    }
  }
  return fail(ErrorCode::unavailable,
              "bubblewrap is not installed. Install the `bubblewrap` package, or set SANDBOX_MODE=landlock, "
              "which is weaker.");
}

}  // namespace engine::sandbox
