#pragma once

#include <optional>
#include <string>

#include "security/secrets.hpp"
#include "workspace/patch_record.hpp"

namespace engine::rewind {

/// The record's patch with the Engine's held secrets masked. Nothing if it has one in a form that a mask
/// would miss: encoded, or over several lines.
std::optional<std::string> masked_patch(const workspace::PatchRecord& record,
                                        const security::Secrets& secrets);

}  // namespace engine::rewind
