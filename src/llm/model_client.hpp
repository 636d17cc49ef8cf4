#pragma once

// llm/ exists to give the rest of the Engine one way to call a model. It hides each provider's wire format
// and authentication, retries or corrects a request that fails, and records what every call costs.

#include <map>
#include <memory>
#include <random>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/async.hpp"
#include "llm/ledger.hpp"
#include "llm/model_directory.hpp"
#include "llm/models.hpp"
#include "llm/quota_gate.hpp"
#include "llm/scripted.hpp"
#include "llm/token_command.hpp"
#include "net/http_client.hpp"
#include "security/secrets.hpp"
#include "types/event_sink.hpp"

namespace engine::llm {

struct ProviderStatus {
  /// "ok" at first and after a success; "degraded" after a call that the provider failed.
  std::string state = "ok";
  std::string provider;
  std::string model;
  /// When degraded, the `reason` of that failure. It never holds a provider's own words.
  std::string reason;
};

/// Calls the models of the configured providers, with retries, corrections and the fallback model.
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

  /// Makes no network request. The error lists every setting that is missing or unusable.
  static Result<std::unique_ptr<ModelClient>> create(LlmSettings settings, ModelTable table,
                                                     Services services);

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
  void record_context_window(std::string_view model, std::int64_t tokens) override;

  /// `budget_exceeded` if MAX_USD_PER_DAY leaves no room for a call to an embedding model.
  [[nodiscard]] Result<> check_embedding(std::string_view model);
  /// Counts such a call towards the usage and the cap.
  void record_embedding(std::string_view model, std::int64_t tokens, Duration took);

  [[nodiscard]] ProviderStatus status() const;
  /// For a reloaded catalog. Calls in progress keep the facts they began with.
  void set_model_table(ModelTable table);

 private:
  struct Call {
    ModelRequest request;
    ReplyObserver* observer;
    std::stop_token stop;
    int retries = 0;
    bool has_renewed_token = false;
    /// These three describe the latest attempt.
    bool has_shown_pieces = false;
    std::int64_t estimated_input_tokens = 0;
    std::string token;
  };
  struct ModelState {
    QuotaGate gate;
    Quirks quirks;
    /// The provider's error message for each, keyed by the digest of the tool's definition.
    std::map<std::string, std::string> refused_tools;
  };

  ModelClient(ModelDirectory directory, ScriptedModel scripted, Services services);

  [[nodiscard]] Wire wire_of(const Model& model) const;
  /// `budget_exceeded` once the day's calls have cost MAX_USD_PER_DAY.
  Result<> check_daily_cap();
  Result<> check_ready(const Model& model);
  Async<Attempted<Reply>> ask(Call& call, const Model& model);
  Async<Attempted<Reply>> ask_with_retries(Call& call, Model model);
  Async<Attempted<Reply>> ask_once(Call& call, const Model& model, const Outgoing& outgoing,
                                   QuotaGate::Pass& pass);
  [[nodiscard]] Outgoing outgoing_for(const Call& call, const Model& model);

  /// Changes the request so that `failure` may not come again, and returns whether it did.
  Async<bool> correct(Call& call, Model& model, Outgoing& outgoing, const Failure& failure);
  bool fit_output_to_window(const Call& call, Model& model, const Outgoing& outgoing, std::int64_t window);
  Async<bool> blame_tools(Call& call, const Model& model, const Failure& failure);
  void leave_out_refused_tools(Call& call, const Model& model);
  /// Sends a request for a few tokens, to learn whether the provider takes what is in it.
  Async<bool> is_refused(ModelRequest request, const Model& model, std::stop_token stop);

  Span begin_attempt(const ModelRequest& request, const std::string& origin);
  /// Records an attempt in the ledger, and reports its span.
  void account(Span begun, const ModelRequest& request, const Usage& usage, const Attempted<Reply>& reply,
               Duration took);
  void note_outcome(const Attempted<Reply>& outcome);
  static void announce_retry(Call& call, const Model& model, const Failure& failure, Duration delay);

  ModelDirectory directory_;
  ScriptedModel scripted_;
  Services services_;
  Ledger ledger_;
  TokenCommand token_command_{directory_.settings(), services_.secrets};
  /// Keyed by "provider:model".
  std::map<std::string, ModelState> models_;
  /// How the latest call ended, if the provider failed it.
  std::optional<FailureKind> outage_;
  std::minstd_rand jitter_;
};

}  // namespace engine::llm
