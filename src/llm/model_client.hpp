#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/async.hpp"
#include "brain/database.hpp"
#include "llm/llm_settings.hpp"
#include "llm/models.hpp"
#include "net/http_client.hpp"
#include "security/secrets.hpp"
#include "types/event_sink.hpp"
#include "types/model_facts.hpp"

namespace engine::llm {

class Dispatcher;

struct ProviderStatus {
  /// "ok" at first and after a success; "degraded" after a call that the provider failed.
  std::string state = "ok";
  std::string provider;
  std::string model;
  /// When degraded, the `reason` of that failure. It never holds a provider's own words.
  std::string reason;
};

/// The models of the configured providers.
class ModelClient : public Models {
 public:
  /// All must outlive the ModelClient.
  struct Services {
    net::HttpClient& http;
    brain::Database& database;
    const Clock& clock;
    EventSink& sink;
    security::Secrets& secrets;
  };

  /// Contacts nobody. The error lists every setting that is missing or unusable.
  static Result<std::unique_ptr<ModelClient>> create(LlmSettings settings, ModelTable table,
                                                     Services services);
  ~ModelClient() override;

  Async<Result<Reply>> complete(ModelRequest request, ReplyObserver* observer, std::stop_token stop) override;
  [[nodiscard]] ModelFacts facts(std::string_view model) const override;
  [[nodiscard]] std::string planner_model() const override;
  [[nodiscard]] std::string light_model() const override;
  [[nodiscard]] bool supports_native_output(std::string_view model,
                                            const json::object& schema) const override;
  [[nodiscard]] Result<> check_media(std::string_view model, const MediaBlock& media) const override;
  [[nodiscard]] Result<> check_options(const ModelRequest& request) const override;
  Async<std::vector<std::size_t>> find_refused_media(ModelRequest blank, std::vector<MediaBlock> media,
                                                     std::stop_token stop) override;
  void note_window(std::string_view model, std::int64_t tokens) override;

  /// `budget_exceeded` if MAX_USD_PER_DAY leaves no room for a call to an embedding model.
  [[nodiscard]] Result<> check_embedding(std::string_view model);
  /// Counts such a call towards the usage and the cap.
  void record_embedding(std::string_view model, std::int64_t tokens, Duration took);

  [[nodiscard]] ProviderStatus status() const;
  /// For a reloaded catalog. Calls in progress keep the facts they began with.
  void set_model_table(ModelTable table);

 private:
  explicit ModelClient(std::unique_ptr<Dispatcher> dispatcher);

  std::unique_ptr<Dispatcher> dispatcher_;
};

}  // namespace engine::llm
