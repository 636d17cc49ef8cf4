#include "sandbox/helper/copies/read_state.hpp"

#include <array>
#include <cerrno>
#include <climits>
#include <tuple>

#include <sys/stat.h>

#include "sandbox/helper/copies/descriptor.hpp"

namespace engine::sandbox::helper {
namespace {

constexpr off_t max_file_bytes = off_t{128} << 20U;
/// Opening a pipe would wait for its writer.
constexpr unsigned to_read = O_RDONLY | O_NONBLOCK | O_NOCTTY;

Stamp stamp_of(const struct stat& facts) {
  if (S_ISDIR(facts.st_mode)) {
    return {.mode = facts.st_mode};
  }
  // Unsigned, since a far date may overflow.
  const auto nanoseconds = static_cast<std::uint64_t>(facts.st_mtim.tv_sec) * 1'000'000'000U +
                           static_cast<std::uint64_t>(facts.st_mtim.tv_nsec);
  return {facts.st_mode, facts.st_ino, facts.st_size, static_cast<std::int64_t>(nanoseconds)};
}

/// The fingerprint stays the same when the file is renamed.
FileState left_out(FileKind reason, const struct stat& facts) {
  const Stamp stamp = stamp_of(facts);
  return {
      reason, 0,
      std::to_string(stamp.inode) + ":" + std::to_string(stamp.size) + ":" + std::to_string(stamp.modified)};
}

/// What an index stages, without the times that `git status` refreshes; see gitformat-index(5). An index in
/// another format than versions 2 and 3 is returned whole.
std::string staged_in(std::string index) {
  constexpr std::size_t header_size = 12;
  constexpr std::size_t id_offset = 40;
  constexpr std::size_t flags_offset = 60;
  constexpr unsigned has_more_flags = 0x40;
  if (index.size() < header_size || (index[7] != 2 && index[7] != 3)) {
    return index;
  }
  std::size_t count = 0;
  for (const char byte : index.substr(8, 4)) {
    count = count << 8U | static_cast<unsigned char>(byte);
  }
  std::string staged;
  for (std::size_t entry = header_size; count > 0 && entry + flags_offset < index.size(); --count) {
    const bool is_extended = (static_cast<unsigned char>(index[entry + flags_offset]) & has_more_flags) != 0;
    const std::size_t end = index.find('\0', entry + flags_offset + (is_extended ? 4 : 2));
    if (end == std::string::npos) {
      return index;
    }
    staged.append(index, entry + id_offset, end - entry - id_offset);
    entry += (end - entry + 8) / 8 * 8;
  }
  return staged;
}

FileState repository_state(const std::string& path, int file, off_t size) {
  std::string bytes(static_cast<std::size_t>(size), '\0');
  std::ignore = pread(file, bytes.data(), bytes.size(), 0);
  const auto fingerprint = std::hash<std::string>()(path.ends_with("/index") ? staged_in(bytes) : bytes);
  return {FileKind::repository, 0, std::to_string(fingerprint)};
}

}  // namespace

FileState read_state(const std::string& path, CopyStore* copies) {
  const Descriptor place = open_exactly(path, O_PATH);
  if (!place.is_open()) {
    const bool is_absent = errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
    return {.kind = is_absent ? FileKind::absent : FileKind::unreadable};
  }
  struct stat facts{};
  fstat(place.get(), &facts);
  if (is_in_repository(path) && !S_ISREG(facts.st_mode)) {
    return {};
  }
  if (S_ISDIR(facts.st_mode)) {
    return {FileKind::folder, facts.st_mode & ALLPERMS};
  }
  if (S_ISLNK(facts.st_mode)) {
    std::array<char, PATH_MAX + 1> target{};
    std::ignore = readlinkat(place.get(), "", target.data(), PATH_MAX);
    return {FileKind::link, 0, target.data()};
  }
  if (!S_ISREG(facts.st_mode)) {
    return left_out(FileKind::special, facts);
  }
  const Descriptor file = open_exactly(path, to_read);
  if (fstat(file.get(), &facts) != 0) {
    return left_out(FileKind::unreadable, facts);
  }
  if (facts.st_size > max_file_bytes) {
    return left_out(is_in_repository(path) ? FileKind::repository : FileKind::too_large, facts);
  }
  if (is_in_repository(path)) {
    return repository_state(path, file.get(), facts.st_size);
  }
  const auto size = static_cast<std::uint64_t>(facts.st_size);
  return {FileKind::file, facts.st_mode & ALLPERMS,
          copies != nullptr ? copies->add(file.get(), size) : object_id_of(file.get(), size)};
}

bool is_repository_state(std::string_view path) {
  const std::size_t start = path.find("/.git/");
  if (start == std::string_view::npos) {
    return false;
  }
  const std::string_view inside = path.substr(start);
  if (inside.contains("/logs/") || inside.ends_with(".lock")) {
    return false;
  }
  return inside.contains("/refs/") || inside.contains("/reftable/") || inside.ends_with("/HEAD") ||
         inside.ends_with("/packed-refs") || inside.ends_with("/index");
}

Stamp read_stamp(const std::string& path) {
  struct stat facts{};
  return lstat(path.c_str(), &facts) == 0 ? stamp_of(facts) : Stamp();
}

// The kernel grants a read lease only on a file that nobody can write. Closing the file gives it up again.
std::optional<bool> is_open_for_writing(const std::string& path) {
  const Descriptor file = open_exactly(path, to_read);
  if (fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0) {
    return false;
  }
  return errno == EAGAIN ? std::optional(true) : std::nullopt;
}

}  // namespace engine::sandbox::helper
