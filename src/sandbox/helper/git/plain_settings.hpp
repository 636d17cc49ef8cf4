#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "sandbox/helper/git/settings.hpp"

namespace engine::sandbox::helper::git {

/// Whether a setting is known to make git run no program. Git keeps gaining settings that do, so one that is
/// not listed does not count.
bool is_plain(const Setting& setting);

/// A file's text, split into what may take effect and what needs approval.
struct FilteredText {
  std::string kept;
  std::string withheld;
  /// Names what is withheld, for a message.
  std::string summary;
};

/// Takes out of `after` each setting that `before` does not have and that is not `allowed`. What it replaced
/// comes back.
FilteredText filter_settings(std::string_view before, std::string_view after,
                             const std::function<bool(const Setting&)>& allowed);

}  // namespace engine::sandbox::helper::git
