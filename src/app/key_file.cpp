#include "app/key_file.hpp"

#include "base/text.hpp"

namespace engine::app {

Result<std::string> read_or_create_key(const fs::path& file, const std::string& fresh) {
  auto stored = read_text_file(file);
  if (!stored && stored.error().code == ErrorCode::not_found) {
    TRY(write_private_file(file, fresh + "\n"));
    return fresh;
  }
  const std::string text = TRY(std::move(stored));
  if (trim(text).empty()) {
    return fail(ErrorCode::validation_failed, file.string() + " is empty: put a key in it, or remove it");
  }
  return std::string(trim(text));
}

}  // namespace engine::app
