#pragma once

#include "security/scan/probe.hpp"

namespace engine::security::scan {

/// A secret known by its own shape: a maker's key, a JSON Web Token or a private key block. The probe stands
/// at the start of a word.
std::optional<Finding> find_formatted(Probe& probe);

bool is_makers_kind(std::string_view kind);

}  // namespace engine::security::scan
