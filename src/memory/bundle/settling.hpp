#pragma once

// What is left of an import once its items are visible. It grows with the bundle, so a worker finds what
// needs doing and the loop does that in slices. A start does it again after a crash.

#include "brain/brain.hpp"
#include "memory/knowledge.hpp"
#include "memory/stages.hpp"

namespace engine::memory {

/// Fits the facts of the last import in among the others, unless that is done. Returns how many of them were
/// merged into facts that had been stored while the bundle was being read.
Async<std::size_t> settle_import(brain::Brain& brain, Stages& stages, Knowledge& knowledge, EventSink& sink);

}  // namespace engine::memory
