#include "app/key_file.hpp"

#include "base/text.hpp"

namespace engine::app {

Result<std::string> read_or_create_key(const fs::path& file, const std::string& fresh) {
  auto stored = read_text_file(file);
  if (!stored && stored.error().code == ErrorCode::not_found) {
    const auto written = write_private_file(file, fresh + "\n");
    return written ? Result<std::string>(fresh) : std::unexpected(written.error());
  }
  if (!stored) {
    return stored;
  }
  if (trim(*stored).empty()) {
    return fail(ErrorCode::validation_failed, file.string() + " is empty: put a key in it, or remove it");
  }
  return std::string(trim(*stored));
}

}  // namespace engine::app
