#include "sandbox/helper/file_batch.hpp"

#include <ranges>
#include <string>

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sandbox/helper/system.hpp"
#include "sandbox/helper/text_encoding.hpp"

namespace engine::sandbox::helper {
namespace {

struct Content {
  BatchedKind kind;
  std::string text;
};

Content content_of(int file, std::size_t limit) {
  struct stat facts{};
  if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return {BatchedKind::unreadable};
  }
  std::string text = read_from(file, sniffed_bytes);
  const bool is_wide = !wide_encoding_of(text).empty();
  if (!is_wide && is_binary(text)) {
    return {BatchedKind::binary};
  }
  if (static_cast<std::size_t>(facts.st_size) > limit) {
    return {BatchedKind::too_large};
  }
  if (is_wide) {
    return {BatchedKind::wide_text};
  }
  text += read_from(file, limit - text.size());
  return {BatchedKind::text, std::move(text)};
}

}  // namespace

void print_files(std::string_view paths, std::size_t limit) {
  // The open must not block, in case a file has just become a pipe.
  const open_how how{.flags = O_RDONLY | O_NONBLOCK, .resolve = RESOLVE_NO_SYMLINKS};
  std::string printed;
  for (const auto name : std::views::split(paths, '\0')) {
    if (name.empty()) {
      continue;
    }
    const auto file = static_cast<int>(syscall(SYS_openat2, AT_FDCWD, name.data(), &how, sizeof how));
    const Content content = content_of(file, limit);
    close(file);
    printed += static_cast<char>(content.kind) + std::to_string(content.text.size()) + '\n' + content.text;
  }
  write_to(STDOUT_FILENO, printed);
}

}  // namespace engine::sandbox::helper
