#include "encoder/setup/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "encoder/mapping.hpp"

namespace engine::encoder {

Result<OutputFile> OutputFile::open(const fs::path& path) {
  constexpr mode_t mode = 0644;
  FileDescriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, mode));
  struct stat status{};
  if (!file.is_open() || fstat(file.get(), &status) != 0) {
    return file_failure("write", path);
  }
  // This overrides the umask. Some file systems have no modes, so a failure is no reason to stop.
  fchmod(file.get(), mode);
  return OutputFile(path, std::move(file), static_cast<std::size_t>(status.st_size));
}

Result<> OutputFile::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file_.get(), bytes.data(), bytes.size());
    if (written < 0) {
      return give_up();
    }
    bytes.remove_prefix(static_cast<std::size_t>(written));
    size_ += static_cast<std::size_t>(written);
  }
  return {};
}

Result<> OutputFile::clear() {
  size_ = 0;
  return ftruncate(file_.get(), 0) == 0 ? Result<>() : give_up();
}

Result<> OutputFile::sync() {
  return fsync(file_.get()) == 0 ? Result<>() : give_up();
}

std::unexpected<Error> OutputFile::give_up() {
  auto failure = file_failure("write", path_);
  unlink(path_.c_str());
  return failure;
}

}  // namespace engine::encoder
