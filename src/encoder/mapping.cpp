#include "encoder/mapping.hpp"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace engine::encoder {
namespace {

std::int64_t modification_time(const struct stat& status) {
  return (static_cast<std::int64_t>(status.st_mtim.tv_sec) * 1'000'000) + (status.st_mtim.tv_nsec / 1000);
}

}  // namespace

Result<Mapping> Mapping::of_file(const fs::path& path) {
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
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
  Mapping mapping(address, size);
  mapping.file_ = std::move(file);
  mapping.modified_at_ = modification_time(status);
  return mapping;
}

bool Mapping::has_changed() const {
  struct stat status{};
  return fstat(file_.get(), &status) != 0 || static_cast<std::size_t>(status.st_size) != bytes().size() ||
         modification_time(status) != modified_at_;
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
