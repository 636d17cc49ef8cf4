#pragma once

#include "security/scan/probe.hpp"

namespace engine::security::scan {

/// A secret known by what leads up to it: a secret's name and an assignment, an authorization scheme, or the
/// user in a URL. The probe stands at the start of the value, so the label itself is never held back.
std::optional<Finding> find_labelled(Probe& probe);

}  // namespace engine::security::scan
