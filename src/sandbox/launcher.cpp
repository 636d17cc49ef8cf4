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
Result<net::PipeEnds> file_in_memory(std::string_view bytes) {
  // Some programs, such as ripgrep, take an empty file on standard input for their input.
  FileDescriptor file(bytes.empty() ? open("/dev/null", O_RDONLY | O_CLOEXEC)
                                    : memfd_create("input", MFD_CLOEXEC));
  if (!file.is_open() ||
      (!bytes.empty() && pwrite(file.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes))) {
    return fail(ErrorCode::unavailable,
                "cannot make a file in memory: " + std::generic_category().message(errno));
  }
  return net::PipeEnds{.read = std::move(file)};
}

/// Gives `spec` the descriptors that helper/plan.hpp lists.
Result<SandboxedProcess::Pipes> connect(const Executor& executor, net::ProcessSpec& spec,
                                        const helper::Plan& plan, const std::optional<std::string>& input) {
  std::array<net::PipeEnds, helper::report_descriptor + 1> ends;
  for (int number = 0; number < std::ssize(ends); ++number) {
    ends.at(static_cast<std::size_t>(number)) =
        TRY(number == helper::plan_descriptor ? file_in_memory(encode(plan))
            : number == STDIN_FILENO && input ? file_in_memory(*input)
                                              : net::make_pipe());
  }
  auto& [in, out, errors, plan_file, control, report] = ends;
  for (FileDescriptor* end :
       {&in.read, &out.write, &errors.write, &plan_file.read, &control.read, &report.write}) {
    spec.descriptors.push_back(std::move(*end));
  }
  std::array proxy{-1, -1};
  if (plan.proxied) {
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, proxy.data()) != 0) {
      return fail(ErrorCode::unavailable, "cannot make a socket: " + std::generic_category().message(errno));
    }
    spec.descriptors.emplace_back(proxy[1]);
  }
  return SandboxedProcess::Pipes{.input = input ? net::Pipe() : net::Pipe(executor, std::move(in.write)),
                                 .output = net::Pipe(executor, std::move(out.read)),
                                 .errors = net::Pipe(executor, std::move(errors.read)),
                                 .report = net::Pipe(executor, std::move(report.read)),
                                 .control = std::move(control.write),
                                 .proxy = FileDescriptor(proxy[0])};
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

Launcher::Launcher(Executor executor, SandboxSettings settings)
    : executor_(std::move(executor)),
      settings_(std::move(settings)),
      views_(settings_),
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
  auto started = CO_TRY(spawn_helper(launch, task_folders, input));
  StopScope setup(executor_, stop);
  setup.stop_after(setup_limit);
  if (started.mapping) {
    CO_TRY(co_await started.mapping->map(started.owner, setup.token()));
  }
  if (!co_await started.process->wait_for_start(setup.token())) {
    co_return std::unexpected(co_await setup_failure(*started.process));
  }
  co_return std::move(started.process);
}

Result<Launcher::Started> Launcher::spawn_helper(const Launch& launch,
                                                 const std::optional<PrivateFolders>& task_folders,
                                                 const std::optional<std::string>& input) {
  if (access(settings_.helper.c_str(), X_OK) != 0) {
    return fail(ErrorCode::unavailable,
                fmt::format("the sandbox's helper is missing. Keep it beside the Engine, as {}.",
                            settings_.helper.string()));
  }
  const View view = launch.unconfined ? View() : views_.view_for(launch);
  auto plan = TRY(plan_for(launch, view, task_folders.value_or(PrivateFolders{})));
  auto recorder = launch.writes != nullptr ? launch.writes->begin_recording() : std::vector<FileDescriptor>();
  if (!recorder.empty()) {
    plan.recorded = recorded_paths(view);
  }
  auto git_files =
      launch.git == GitAccess::guarded ? guard_git(plan, view, settings_) : std::vector<FileDescriptor>();
  net::ProcessSpec spec{.arguments = {settings_.helper}};
  auto pipes = TRY(connect(executor_, spec, plan, input));
  std::ranges::move(recorder, std::back_inserter(spec.descriptors));
  std::ranges::move(git_files, std::back_inserter(spec.descriptors));

  Started started{.owner = {plan.user, plan.group}};
  if (!launch.unconfined && settings_.mode == SandboxMode::full) {
    const auto bubblewrap = TRY(find_bubblewrap());
    spec.arguments = {bubblewrap, "--cap-drop", "ALL"};
    if (plan.user != 0) {
      spec.arguments.insert(spec.arguments.end(), {"--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"});
    }
    if (launch.shared_network) {
      join_network(spec, settings_.helper, *launch.shared_network, plan.user != 0);
    } else {
      make_own_network(spec, launch.host_network);
    }
    if (plan.user != 0 && !launch.shared_network) {
      started.mapping = TRY(UserMapping::prepare(executor_, spec));
    }
    wrap_in_bubblewrap(spec, settings_, view, task_folders, launch);
  }
  auto child = TRY(net::ChildProcess::start(executor_, std::move(spec)));
  started.process = std::make_unique<SandboxedProcess>(std::move(child), std::move(pipes));
  return started;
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
