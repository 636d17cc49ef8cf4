#pragma once

#include <set>
#include <string>

#include "permissions/read_filter.hpp"
#include "workspace/checkpoint.hpp"

namespace engine::rewind {

/// Knows which paths a diff must not show the content of. That of a restricted file stays out under another
/// name too, as after `mv`, and however it is edited there.
class RestrictedContent {
 public:
  /// `history` is all of a task's, since the file may have been renamed before the turn that is shown.
  RestrictedContent(const workspace::FileHistory& history, permissions::ReadFilter filter);

  [[nodiscard]] bool may_be_at(const std::string& path) const;

 private:
  [[nodiscard]] std::set<std::string_view> contents_found(const workspace::FileHistory& history) const;

  permissions::ReadFilter filter_;
  /// The paths to which such content was renamed or copied.
  std::set<std::string> holders_;
};

}  // namespace engine::rewind
