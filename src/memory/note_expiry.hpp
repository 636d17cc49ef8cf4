#pragma once

#include <optional>

#include "brain/database.hpp"

namespace engine::memory {

/// When the first of the notes in the brain expires.
std::optional<Time> first_note_expiry(brain::Database& database);
/// The oldest few, so that one call stays short.
void drop_expired_notes(brain::Database& database, Time now);

}  // namespace engine::memory
