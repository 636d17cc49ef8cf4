#pragma once

#include "app/settings/memory_settings.hpp"
#include "catalog/catalog.hpp"
#include "memory/memory.hpp"

namespace engine {

/// Throws BootFailure if the catalog's soul is not one. With `herald`, embeddings are accounted for and rules
/// are fitted to the main model.
MemoryOptions memory_options(const MemorySettings& settings, const Catalog& catalog, HttpClient& http,
                             Herald* herald = nullptr);

}  // namespace engine
