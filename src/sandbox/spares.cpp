#include "sandbox/spares.hpp"

#include <algorithm>

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sandbox/helper/system.hpp"
#include "sandbox/mounts.hpp"

namespace engine::sandbox {
namespace {

/// Commands that read, other commands, searches and file operations each have mounts of their own.
constexpr std::ptrdiff_t max_spares_of_turn = 4;
/// Beside a longer wait, as for a person, the start of a sandbox does not matter.
constexpr std::chrono::seconds spare_lifetime(10);

/// Each takes two processes and seven descriptors, which must not be missed where descriptors are few.
std::size_t max_spares() {
  constexpr rlim_t descriptors_per_spare = 512;
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::min<rlim_t>(descriptors.rlim_cur / descriptors_per_spare, 8);
}

/// If this fails then so does the spare, and the sandbox that takes its place reports why.
Async<> map_user_of_spare(UserMapping mapping, Owner owner, std::stop_token stop) {
  std::ignore = co_await mapping.map(owner, std::move(stop));
}

}  // namespace

std::unique_ptr<Spare> Spare::start(const Executor& executor, Recipe recipe) {
  auto spare = std::make_unique<Spare>(executor);
  spare->arguments_ = recipe.spec.arguments;
  spare->owner_ = recipe.owner;
  spare->host_mounts_ = FileDescriptor(open("/proc/self/mounts", O_RDONLY | O_CLOEXEC));
  FileDescriptor no_input(open("/dev/null", O_RDONLY | O_CLOEXEC));
  std::array channel{-1, -1};
  if (!spare->host_mounts_.is_open() || !no_input.is_open() ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel.data()) != 0) {
    return nullptr;
  }
  recipe.spec.descriptors.at(STDIN_FILENO) = std::move(no_input);
  recipe.spec.descriptors.at(helper::plan_descriptor) = FileDescriptor(channel[1]);
  spare->channel_ = net::Pipe(executor, FileDescriptor(channel[0]));
  auto process = SandboxedProcess::spawn(executor, std::move(recipe.spec));
  if (!process) {
    return nullptr;
  }
  spare->process_ = std::move(*process);
  if (recipe.mapping) {
    spare->mapping_.spawn(
        map_user_of_spare(std::move(*recipe.mapping), recipe.owner, spare->mapping_.token()));
  }
  return spare;
}

bool Spare::is_made_from(const Recipe& recipe) const {
  return owner_ == recipe.owner && arguments_ == recipe.spec.arguments;
}

Async<bool> Spare::is_current(const Recipe& recipe, std::stop_token stop) {
  co_await channel_.readable(std::move(stop));
  const FileDescriptor root(helper::receive_descriptor(channel_.descriptor(), MSG_DONTWAIT));
  // A volume that the host has since mounted in a root may be missing from the spare.
  pollfd host_mounts{.fd = host_mounts_.get(), .events = POLLPRI};
  co_return root.is_open() && poll(&host_mounts, 1, 0) == 0 && has_mounts_of(root, recipe.spec);
}

std::unique_ptr<SandboxedProcess> Spare::dispatch(std::span<const int> descriptors) {
  return helper::send_descriptors(channel_.descriptor(), descriptors) ? std::move(process_) : nullptr;
}

void Spares::add(const std::string& turn_id, Recipe recipe) {
  if (find(turn_id, recipe) != entries_.end()) {
    return;
  }
  if (std::ranges::count(entries_, turn_id, &Entry::turn_id) >= max_spares_of_turn) {
    entries_.erase(std::ranges::find(entries_, turn_id, &Entry::turn_id));
  }
  auto spare = entries_.size() < max_spares() ? Spare::start(executor_, std::move(recipe)) : nullptr;
  if (spare) {
    const auto entry = entries_.emplace(entries_.end(), turn_id, std::move(spare), executor_);
    entry->expiry.set(spare_lifetime, [this, entry] { entries_.erase(entry); });
  }
}

Async<std::unique_ptr<Spare>> Spares::take(std::string turn_id, const Recipe& recipe, std::stop_token stop) {
  const auto entry = find(turn_id, recipe);
  if (entry == entries_.end()) {
    co_return nullptr;
  }
  std::unique_ptr<Spare> spare = std::move(entry->spare);
  entries_.erase(entry);
  if (!co_await spare->is_current(recipe, std::move(stop))) {
    spare.reset();
  }
  co_return spare;
}

void Spares::drop(std::string_view turn_id) {
  entries_.remove_if([&](const Entry& entry) { return entry.turn_id == turn_id; });
}

std::list<Spares::Entry>::iterator Spares::find(std::string_view turn_id, const Recipe& recipe) {
  return std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.turn_id == turn_id && entry.spare->is_made_from(recipe);
  });
}

}  // namespace engine::sandbox
