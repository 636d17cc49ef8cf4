#pragma once

// For commands that only read. These take no lock, so they neither need nor hinder an Engine.

#include <memory>

#include "brain/database.hpp"

namespace engine::cli {

/// A brain of this or an older release. Throws BootFailure.
std::unique_ptr<brain::Database> open_any_for_reading(const fs::path& brain);
/// The same, and an older one is refused.
std::unique_ptr<brain::Database> open_for_reading(const fs::path& brain);

}  // namespace engine::cli
