#include "file_search/file_stamp.hpp"

#include <chrono>

#include <sys/stat.h>

namespace engine::file_search {
namespace {

using namespace std::chrono_literals;

std::chrono::nanoseconds since_epoch(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

bool is_settled(const timespec& changed_at) {
  // The kernel's clock for files moves in steps of up to 10 ms. Some file systems keep only whole seconds.
  const std::chrono::nanoseconds step = changed_at.tv_nsec == 0 ? 2000ms : 20ms;
  return std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() - since_epoch(changed_at)) >
         step;
}

}  // namespace

std::optional<FileStamp> stamp_of(const std::string& path) {
  struct stat facts{};
  if (lstat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return std::nullopt;
  }
  // A program can set the time of the last write, but not the time of the last change.
  std::uint64_t mixed = facts.st_ino;
  for (const std::int64_t part : {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec,
                                  facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec}) {
    mixed = mixed * 0x9E3779B97F4A7C15U + static_cast<std::uint64_t>(part);
  }
  return FileStamp{is_settled(facts.st_ctim) ? static_cast<std::int64_t>(mixed) : FileStamp::unsettled,
                   facts.st_size};
}

}  // namespace engine::file_search
