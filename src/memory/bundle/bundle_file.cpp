#include "memory/bundle/bundle_file.hpp"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>

namespace engine::memory {

Result<DraftFile> create_draft_file(const fs::path& folder) {
  std::string name = (folder / ".bundle-XXXXXX").string();
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) {
    return bundle_file_failure("write");
  }
  return DraftFile{name, OpenFile(fdopen(descriptor, "w+"))};
}

Async<Result<std::string>> read_chunk(std::FILE* file) {
  std::string chunk(std::size_t{64} << 10, '\0');
  chunk.resize(std::fread(chunk.data(), 1, chunk.size(), file));
  if (std::ferror(file) != 0) {
    co_return bundle_file_failure("read");
  }
  co_return chunk;
}

std::unexpected<Error> bundle_file_failure(std::string_view verb) {
  return fail(ErrorCode::unavailable,
              fmt::format("cannot {} the bundle: {}", verb, std::generic_category().message(errno)));
}

}  // namespace engine::memory
