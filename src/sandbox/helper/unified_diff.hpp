#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace engine::sandbox::helper {

inline constexpr std::size_t max_diff_bytes = 64U << 10U;
/// The last line of a diff that was too long.
inline constexpr std::string_view diff_cut_mark = "[The rest of the diff is left out.]\n";

/// A diff that `git apply` accepts, unless it is cut or the file is binary. `before` is absent for a new
/// file. It is empty if nothing differs. `path` is relative.
std::string unified_diff(std::string_view path, std::optional<std::string_view> before,
                         std::string_view after);

}  // namespace engine::sandbox::helper
