#pragma once

#include "app/settings/memory_settings.hpp"
#include "catalog/catalog.hpp"
#include "memory/memory.hpp"

namespace engine::app {

/// With `model_client`, a hosted embedder's calls are accounted for.
std::shared_ptr<memory::Embedder> make_embedder(net::HttpClient& http,
                                                const memory::EmbeddingSettings& settings,
                                                llm::ModelClient* model_client = nullptr);

/// Throws BootFailure if the catalog's soul is not one. With `model_client`, embeddings are accounted for and
/// rules are fitted to the main model.
memory::MemoryOptions memory_options(const MemorySettings& settings, const catalog::Catalog& catalog,
                                     net::HttpClient& http, llm::ModelClient* model_client = nullptr);

}  // namespace engine::app
