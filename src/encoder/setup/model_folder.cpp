#include "encoder/setup/model_folder.hpp"

#include <cerrno>
#include <cstdio>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/disk_space.hpp"
#include "encoder/model_file.hpp"
#include "encoder/setup/convert.hpp"

namespace engine::encoder {
namespace {

// These names have a prefix because the folder may be one that the operator uses for other things too.
constexpr std::string_view lock_name = ".engine-lock";
constexpr std::string_view draft_name = ".engine-draft";
constexpr std::string_view downloads_name = ".engine-downloads";

Result<> create_folder(const fs::path& path) {
  std::error_code cause;
  if (fs::create_directories(path, cause)) {
    // This overrides the umask, so that a fleet can read it.
    chmod(path.c_str(), 0755);
  }
  if (cause) {
    return fail(ErrorCode::unavailable, fmt::format("cannot create {}: {}", path.string(), cause.message()));
  }
  return {};
}

}  // namespace

Result<ModelFolder> ModelFolder::lock(const fs::path& path, const std::function<void()>& before_waiting) {
  TRY(create_folder(path));
  FileDescriptor lock(open((path / lock_name).c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644));
  if (!lock.is_open()) {
    return file_failure("write in", path);
  }
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) {
      return file_failure("lock", path);
    }
    if (!before_waiting) {
      return fail(ErrorCode::conflict, "another setup is filling " + path.string());
    }
    before_waiting();
    if (flock(lock.get(), LOCK_EX) != 0) {
      return file_failure("lock", path);
    }
  }
  return ModelFolder(path, std::move(lock));
}

Result<fs::path> ModelFolder::download_folder() const {
  TRY(create_folder(path_ / downloads_name));
  return path_ / downloads_name;
}

Result<> ModelFolder::check_room(std::size_t other_bytes) const {
  std::error_code missing;
  fs::remove(path_ / draft_name, missing);
  const DiskSpace space = disk_space(path_.c_str());
  const std::uint64_t needed = sizeof(ModelContents) + other_bytes + space.margin();
  if (space.available < needed) {
    constexpr std::uint64_t megabyte = 1'000'000;
    return fail(ErrorCode::unavailable,
                fmt::format("the disk is too full: {} needs {} MB of free space and has {} MB",
                            path_.string(), needed / megabyte, space.available / megabyte));
  }
  return {};
}

Result<> ModelFolder::install(const fs::path& snapshot) const {
  TRY(check_room(0));
  const fs::path draft = path_ / draft_name;
  const fs::path target = path_ / model_file_name;
  TRY(convert(snapshot, draft));
  if (std::rename(draft.c_str(), target.c_str()) != 0) {
    return file_failure("replace", target);
  }
  std::error_code ignored;
  fs::remove_all(path_ / downloads_name, ignored);
  return {};
}

}  // namespace engine::encoder
