#include "brain/brain_lock.hpp"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>

namespace engine::brain {

// Locks the brain itself, so that a second name for the same file is caught too. SQLite's own locks are of
// another kind and do not meet this one.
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
