#pragma once

// Running every migration would take longer than all the rest of a first start. So the build runs them once,
// and a new brain is a copy of the result.

#include "base/files.hpp"

namespace engine::brain {

/// Makes `file` a copy of the blank brain of that format, whole or not at all, and returns whether it did.
/// It never replaces anything. If it does not, as on a file system without unnamed files, opening `file`
/// runs the migrations.
bool copy_blank_brain(const fs::path& file, int version);

/// Writes the blank brain, for the build.
void write_blank_brain(const fs::path& file);

}  // namespace engine::brain
