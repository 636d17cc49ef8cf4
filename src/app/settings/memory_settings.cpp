#include "app/settings/memory_settings.hpp"

#include <fmt/format.h>

#include "encoder/setup/location.hpp"
#include "llm/model_names.hpp"

namespace engine::app {
namespace {

struct EmbedderDefaults {
  memory::EmbeddingProvider provider;
  llm::Provider shares_access_with;
  std::string_view base_url;
  std::string_view model;
  std::optional<int> dimensions;
};

constexpr EmbedderDefaults openai{memory::EmbeddingProvider::openai, llm::Provider::openai,
                                  "https://api.openai.com/v1", "text-embedding-3-small", 1536};
constexpr EmbedderDefaults gemini{memory::EmbeddingProvider::gemini, llm::Provider::gemini,
                                  "https://generativelanguage.googleapis.com", "gemini-embedding-001", 768};
constexpr EmbedderDefaults compatible{
    memory::EmbeddingProvider::openai_compatible, llm::Provider::openai_compatible, "", "", {}};

const EmbedderDefaults* read_embedder(SettingsReader& reader, const llm::LlmSettings& llm) {
  if (!reader.text("EMBEDDING_PROVIDER")) {
    // A key that happens to be there must not send the user's messages to a second company.
    const bool talks_to_openai =
        llm::split_model_name(llm.model, llm.provider).provider == llm::Provider::openai;
    return talks_to_openai && reader.text("OPENAI_API_KEY") ? &openai : nullptr;
  }
  return reader
      .choice<const EmbedderDefaults*>("EMBEDDING_PROVIDER", {{"none", nullptr},
                                                              {"local", nullptr},
                                                              {"openai", &openai},
                                                              {"gemini", &gemini},
                                                              {"openai_compatible", &compatible}})
      .value_or(nullptr);
}

void read_access(SettingsReader& reader, memory::EmbeddingSettings& embedding,
                 const EmbedderDefaults& defaults, llm::ProviderAccess shared) {
  if (shared.base_url.empty()) {
    shared.base_url = defaults.base_url;
  }
  embedding.base_url = reader.url("EMBEDDING_BASE_URL").value_or(shared.base_url);
  // The key of one compatible server must not be sent to another.
  if (&defaults == &compatible && embedding.base_url != shared.base_url) {
    shared.api_key.clear();
  }
  embedding.api_key = reader.secret("EMBEDDING_API_KEY").value_or(shared.api_key);
  if (embedding.base_url.empty() && !reader.text("EMBEDDING_BASE_URL")) {
    reader.reject("EMBEDDING_BASE_URL", "must be set for an openai_compatible embedder");
  } else if (embedding.api_key.empty() && !defaults.base_url.empty() &&
             embedding.base_url == defaults.base_url) {
    reader.reject("EMBEDDING_API_KEY", "or that provider's own key must be set");
  }
}

std::optional<memory::EmbeddingSettings> read_hosted_embedding(SettingsReader& reader,
                                                               const llm::LlmSettings& llm) {
  const auto dimensions = reader.integer("EMBEDDING_DIM", 1, memory::max_vector_width);
  const EmbedderDefaults* defaults = read_embedder(reader, llm);
  if (defaults == nullptr) {
    reader.secret("EMBEDDING_API_KEY");
    return std::nullopt;
  }
  memory::EmbeddingSettings embedding{
      .provider = defaults->provider,
      .model = reader.text("EMBEDDING_MODEL").value_or(std::string(defaults->model))};
  if (dimensions) {
    embedding.dimensions = static_cast<int>(*dimensions);
  } else if (embedding.model == defaults->model) {
    embedding.dimensions = defaults->dimensions;
  }
  if (embedding.model.empty()) {
    reader.reject("EMBEDDING_MODEL", "must be set for an openai_compatible embedder");
  }
  read_access(reader, embedding, *defaults, llm.access.at(defaults->shares_access_with));
  return embedding;
}

/// An encoder that is asked for by name but missing is no reason to refuse service: search says that it is by
/// keyword until the encoder has been set up.
std::optional<memory::EmbeddingSettings> read_local_embedding(SettingsReader& reader,
                                                              const EncoderSettings& settings,
                                                              std::vector<std::string>& warnings) {
  if (!settings.is_wanted) {
    return std::nullopt;
  }
  const auto found = encoder::find_encoder(settings.folder, settings.default_folder);
  if (!found && !reader.text("EMBEDDING_PROVIDER")) {
    if (reader.text("EMBEDDING_MODEL_DIR")) {
      warnings.push_back(
          fmt::format("EMBEDDING_MODEL_DIR names {}, where no encoder can be read: run "
                      "`engine memory setup`",
                      settings.folder.string()));
    }
    return std::nullopt;
  }
  reader.secret("EMBEDDING_API_KEY");
  for (const char* name : {"EMBEDDING_MODEL", "EMBEDDING_DIM", "EMBEDDING_BASE_URL", "EMBEDDING_API_KEY"}) {
    if (reader.text(name)) {
      warnings.push_back(fmt::format(
          "{} is ignored, since the built-in encoder is used: set EMBEDDING_PROVIDER for another", name));
    }
  }
  const encoder::Location location = found.value_or(encoder::Location{.folder = settings.folder});
  return memory::EmbeddingSettings{.provider = memory::EmbeddingProvider::local,
                                   .model = std::string(encoder::model_name),
                                   .model_dir = location.folder,
                                   .snapshot_dir = location.snapshot};
}

}  // namespace

EncoderSettings read_encoder_settings(SettingsReader& reader, const Places& places) {
  const fs::path default_folder = places.data_folder / "encoder";
  return {.folder = reader.path("EMBEDDING_MODEL_DIR").value_or(default_folder),
          .default_folder = default_folder,
          .hub = reader.url("HF_ENDPOINT").value_or("https://huggingface.co"),
          .hub_timeout = reader.seconds("HF_HUB_DOWNLOAD_TIMEOUT").value_or(std::chrono::seconds(60)),
          .is_wanted = equals_ignoring_case(reader.text("EMBEDDING_PROVIDER").value_or("local"), "local")};
}

MemorySettings read_memory_settings(SettingsReader& reader, const llm::LlmSettings& llm,
                                    const Places& places) {
  const std::chrono::duration<double, std::chrono::hours::period> hours(
      reader.number("LC_BATCH_INTERVAL_HOURS", 1e-6, 1e6).value_or(6));
  MemorySettings settings{.volatile_working_memory = reader.flag("USE_INMEMORY_WM").value_or(false),
                          .batch_interval = std::chrono::ceil<Duration>(hours),
                          .embeds_files = reader.flag("FILE_SEARCH_EMBEDDINGS").value_or(false),
                          .encoder = read_encoder_settings(reader, places)};
  settings.embedding = read_local_embedding(reader, settings.encoder, settings.warnings).or_else([&] {
    return read_hosted_embedding(reader, llm);
  });
  if (const auto deadline = reader.integer("EMBEDDING_DEADLINE_MS", 1, 600'000);
      deadline && settings.embedding) {
    settings.embedding->deadline = Duration(*deadline);
  }
  if (settings.embeds_files && !settings.embedding) {
    settings.embeds_files = false;
    if (settings.encoder.is_wanted) {
      settings.warnings.emplace_back("FILE_SEARCH_EMBEDDINGS has no embedder: run `engine memory setup`");
    } else {
      reader.reject("FILE_SEARCH_EMBEDDINGS", "needs an embedder: set EMBEDDING_PROVIDER");
    }
  }
  settings.ranking_file = reader.path("MEMORY_RANKING_FILE");
  return settings;
}

}  // namespace engine::app
