#include "sandbox/helper/file_version.hpp"

#include <algorithm>
#include <cstdint>

#include <sys/stat.h>
#include <unistd.h>

namespace engine::sandbox::helper {
namespace {

constexpr off_t max_checksummed_bytes = 1 << 20;

std::uint64_t fnv1a(std::string_view bytes) {
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const char byte : bytes) {
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
  }
  return hash;
}

}  // namespace

std::string file_version(int descriptor) {
  struct stat facts{};
  if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return "";
  }
  const std::string size = std::to_string(facts.st_size);
  if (facts.st_size > max_checksummed_bytes) {
    return size + "-" + std::to_string(facts.st_ino) + "-" + std::to_string(facts.st_mtim.tv_sec) + "." +
           std::to_string(facts.st_mtim.tv_nsec);
  }
  std::string content(static_cast<std::size_t>(facts.st_size), '\0');
  const ssize_t count = pread(descriptor, content.data(), content.size(), 0);
  content.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return size + "-" + std::to_string(fnv1a(content));
}

}  // namespace engine::sandbox::helper
