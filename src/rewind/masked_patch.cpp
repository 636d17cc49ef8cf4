#include "rewind/masked_patch.hpp"

#include "base/text.hpp"

namespace engine::rewind {

std::optional<std::string> masked_patch(const workspace::PatchRecord& record,
                                        const security::Secrets& secrets) {
  const std::string masked = secrets.mask(record.patch);
  std::string patch;
  std::string old_text;
  std::string new_text;
  for (std::string_view line : split(masked, '\n')) {
    if (line.starts_with("@@ ")) {
      // Git ends the line with the start of an earlier one, which it may have cut in the middle of a secret.
      line = line.substr(0, line.find(" @@") + 3);
    }
    patch.append(line).push_back('\n');
    if (line.starts_with(' ') || line.starts_with('-')) {
      old_text.append(line.substr(1)).push_back('\n');
    }
    if (line.starts_with(' ') || line.starts_with('+')) {
      new_text.append(line.substr(1)).push_back('\n');
    }
  }
  patch.pop_back();
  const auto has_secret = [&](const std::string& text) { return secrets.mask(text) != text; };
  if (has_secret(old_text) || has_secret(new_text) || has_secret(record.binary_content)) {
    return std::nullopt;
  }
  return patch;
}

}  // namespace engine::rewind
