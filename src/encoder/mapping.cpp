#include "encoder/mapping.hpp"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace engine::encoder {

Result<Mapping> Mapping::of_file(const fs::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file.is_open() || fstat(file.get(), &status) != 0) {
    return file_failure("read", path);
  }
  if (!S_ISREG(status.st_mode)) {
    return fail(ErrorCode::unavailable, path.string() + " is not a plain file");
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  void* address = size == 0 ? nullptr : mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (address == MAP_FAILED) {
    return file_failure("map", path);
  }
  return Mapping(address, size);
}

Mapping Mapping::of_zeros(std::size_t size) {
  void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED) {
    throw std::bad_alloc();
  }
  return {address, size};
}

void Mapping::Unmap::operator()(char* address) const {
  munmap(address, size);
}

std::unexpected<Error> file_failure(std::string_view action, const fs::path& path) {
  const int cause = errno;
  return fail(cause == ENOENT ? ErrorCode::not_found : ErrorCode::unavailable,
              fmt::format("cannot {} {}: {}", action, path.string(), std::generic_category().message(cause)));
}

}  // namespace engine::encoder
