#pragma once

#include "app/settings/memory_settings.hpp"
#include "catalog/catalog.hpp"
#include "memory/memory.hpp"

namespace engine::app {

/// Throws BootFailure if the catalog's soul is not one. With `model_client`, embeddings are accounted for and
/// rules are fitted to the main model.
memory::MemoryOptions memory_options(const MemorySettings& settings, const catalog::Catalog& catalog,
                                     net::HttpClient& http, llm::ModelClient* model_client = nullptr);

}  // namespace engine::app
