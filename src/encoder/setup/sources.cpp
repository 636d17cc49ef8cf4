#include "encoder/setup/sources.hpp"

#include <fmt/format.h>

#include "base/bytes.hpp"

namespace engine::encoder {

Result<Mapping> open_source(const fs::path& folder, const Source& source) {
  const fs::path path = folder / source.name;
  const auto refuse = [&](std::string_view what, const auto& found, const auto& expected) {
    return fail(ErrorCode::validation_failed,
                fmt::format("{} is not the file of {} at revision {}: its {} is {} instead of {}",
                            path.string(), repository, revision, what, found, expected));
  };
  Mapping file = TRY(Mapping::of_file(path));
  if (file.bytes().size() != source.size) {
    return refuse("size", file.bytes().size(), source.size);
  }
  if (const std::string digest = to_hex(sha256(file.bytes())); digest != source.sha256) {
    return refuse("SHA-256", digest, source.sha256);
  }
  return file;
}

}  // namespace engine::encoder
