#include "base/files.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/text.hpp"

namespace engine {
namespace {

std::unexpected<Error> file_error(std::string_view action, const fs::path& path) {
  const int cause = errno;
  return fail(cause == ENOENT ? ErrorCode::not_found : ErrorCode::internal,
              fmt::format("cannot {} {}: {}", action, path.string(), std::generic_category().message(cause)));
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (is_open()) {
    close(descriptor_);
  }
}

Result<std::string> read_whole_file(const fs::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) {
    return file_error("read", path);
  }
  std::string content;
  std::array<char, 16384> buffer{};
  while (const ssize_t count = read(file.get(), buffer.data(), buffer.size())) {
    if (count < 0) {
      return file_error("read", path);
    }
    content.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return content;
}

Result<std::string> read_text_file(const fs::path& path) {
  auto bytes = TRY(read_whole_file(path));
  if (!is_valid_utf8(bytes) || bytes.contains('\0')) {
    return fail(ErrorCode::validation_failed,
                fmt::format("{} is not UTF-8 text: save it as UTF-8", path.string()));
  }
  return std::string(without_bom(bytes));
}

Result<> write_private_file(const fs::path& path, std::string_view content) {
  std::string draft = path.string() + ".XXXXXX";
  const FileDescriptor file(mkostemp(draft.data(), O_CLOEXEC));
  const bool written = file.is_open() &&
                       write(file.get(), content.data(), content.size()) == std::ssize(content) &&
                       fsync(file.get()) == 0 && rename(draft.c_str(), path.c_str()) == 0;
  if (!written) {
    auto error = file_error("write", path);
    unlink(draft.c_str());
    return error;
  }
  const FileDescriptor folder(open(path.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  fsync(folder.get());
  return {};
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const auto unmatched = std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first;
  // A trailing slash shows as one empty component.
  return unmatched == folder.end() || unmatched->empty();
}

std::optional<fs::path> containing_folder(const fs::path& path, const std::vector<fs::path>& folders) {
  fs::path so_far;
  for (const fs::path& component : path.lexically_normal()) {
    std::error_code unreadable;
    so_far = fs::weakly_canonical(so_far / component, unreadable);
    const auto holder =
        std::ranges::find_if(folders, [&](const fs::path& folder) { return is_within(so_far, folder); });
    if (holder != folders.end()) {
      return *holder;
    }
  }
  return std::nullopt;
}

fs::path program_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace engine
