#include "brain/brain_lock.hpp"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>

namespace engine::brain {

// The lock is on the brain itself, so that a second name for the same file is caught too. SQLite uses fcntl
// locks, which do not conflict with flock.
Result<FileDescriptor> create_and_lock(const fs::path& file) {
  FileDescriptor lock(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (lock.is_open() && flock(lock.get(), LOCK_EX | LOCK_NB) == 0) {
    return lock;
  }
  if (errno == EWOULDBLOCK) {
    return fail(ErrorCode::conflict, "another Engine is using it");
  }
  return fail(ErrorCode::internal, std::generic_category().message(errno));
}

}  // namespace engine::brain
