#include "app/memory_options.hpp"

#include "app/boot_failure.hpp"
#include "app/ranking_weights.hpp"
#include "llm/model_client.hpp"
#include "memory/vectors/local_embedder.hpp"

namespace engine::app {

std::shared_ptr<memory::Embedder> make_embedder(net::HttpClient& http,
                                                const memory::EmbeddingSettings& settings,
                                                llm::ModelClient* model_client) {
  return settings.provider == memory::EmbeddingProvider::local
             ? memory::make_local_embedder(settings)
             : memory::make_http_embedder(http, settings, model_client);
}

memory::MemoryOptions memory_options(const MemorySettings& settings, const catalog::Catalog& catalog,
                                     net::HttpClient& http, llm::ModelClient* model_client) {
  memory::MemoryOptions options{
      .core_soul =
          value_or_throw(memory::soul_from_json(catalog.core_soul), "core_soul.json of the catalog: "),
      .volatile_working_memory = settings.volatile_working_memory,
      .embedder = settings.embedding ? make_embedder(http, *settings.embedding, model_client) : nullptr};
  if (model_client != nullptr) {
    // Rules take at most a sixth of the main model's window, at four bytes a token.
    const auto share = static_cast<std::size_t>(model_client->facts("").context_window * 4 / 6);
    options.max_rule_bytes = std::min(options.max_rule_bytes, share);
  }
  options.weights = ranking_weights(settings);
  return options;
}

}  // namespace engine::app
