#pragma once

#include <cstdio>
#include <string_view>

#include "brain/database.hpp"
#include "memory/bundle/section.hpp"
#include "security/redactor.hpp"

namespace engine::memory {

/// A bundle is one JSON object with these two as `format` and `version`, the `soul`, and a list for each kind
/// of item. A reader ignores members that it does not know, so a new list needs no new version.
inline constexpr std::string_view bundle_format = "engine-memory";
inline constexpr int bundle_version = 1;
/// For a bundle with scoped items. A release without scopes would make them unscoped, so it must refuse it.
inline constexpr double scoped_bundle_version = 1.1;

/// Writes one snapshot of all that is visible, an item to a line. It has no vectors, so it suits any
/// embedder.
Result<> write_bundle(brain::Database& database, const security::Redactor& redactor,
                      const BundleSections& sections, Time now, std::FILE* out);

}  // namespace engine::memory
