#include "app/memory_options.hpp"

#include "app/boot_failure.hpp"
#include "llm/herald.hpp"

namespace engine {

MemoryOptions memory_options(const MemorySettings& settings, const Catalog& catalog, HttpClient& http,
                             Herald* herald) {
  auto soul = soul_from_json(catalog.core_soul);
  if (!soul) {
    throw BootFailure("core_soul.json of the catalog: " + soul.error().message);
  }
  MemoryOptions options{
      .core_soul = std::move(*soul),
      .volatile_working_memory = settings.volatile_working_memory,
      .embedder = settings.embedding ? make_http_embedder(http, *settings.embedding, herald) : nullptr};
  if (herald != nullptr) {
    // Rules take at most a sixth of the main model's window, at four bytes a token.
    const auto share = static_cast<std::size_t>(herald->facts("").context_window * 4 / 6);
    options.max_rule_bytes = std::min(options.max_rule_bytes, share);
  }
  return options;
}

}  // namespace engine
