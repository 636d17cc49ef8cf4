#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/async.hpp"
#include "llm/llm_settings.hpp"
#include "llm/model_call.hpp"
#include "types/event_sink.hpp"
#include "types/model_facts.hpp"

namespace engine {

class Database;
class HttpClient;
class Secrets;
namespace llm {
class Dispatcher;
}

struct ProviderStatus {
  /// "ok" at first and after a success; "degraded" after a call that the provider failed.
  std::string state = "ok";
  std::string provider;
  std::string model;
  /// When degraded, the `reason` of that failure. It never holds a provider's own words.
  std::string reason;
};

/// The one way to call a model. Wherever a model is named, it is "name", "provider:name", or empty for the
/// main one. Use it on the event loop only.
class Herald {
 public:
  /// All must outlive the Herald.
  struct Services {
    HttpClient& http;
    Database& database;
    const Clock& clock;
    EventSink& sink;
    Secrets& secrets;
  };

  /// Contacts nobody. The error lists every setting that is missing or unusable.
  static Result<std::unique_ptr<Herald>> create(LlmSettings settings, ModelTable table, Services services);
  ~Herald();

  /// Streams one reply, with retries and the fallback model, records it in the ledger and reports it to the
  /// sink as "model_call". `observer` may be null. On `stop` it returns some error at once. Otherwise:
  /// - `context_overflow`, with `details.context_window` if the server named it;
  /// - `llm_rate_limited`, with `details.retry_after` in seconds if known;
  /// - `llm_timeout`; `budget_exceeded` for the daily cap; `validation_failed` for a model not set up;
  /// - `llm_provider_error`, whose `details.reason` is `auth`, `quota`, `not_found`, `media` (the provider
  ///   rejected a media block, or with `details.too_much_media` their amount), `policy`, `invalid_request`,
  ///   `overloaded`, `server`, `network`, `tls`, `incomplete`, `malformed`, `stale_reasoning`, `too_large`,
  ///   `empty` or `output_limit` (no answer, even on a second try).
  Async<Result<Reply>> complete(ModelRequest request, ReplyObserver* observer, std::stop_token stop);

  [[nodiscard]] ModelFacts facts(std::string_view model) const;
  [[nodiscard]] std::string planner_model() const;
  [[nodiscard]] std::string light_model() const;

  /// Whether the provider can hold this model to this schema, in a request that also has tools.
  [[nodiscard]] bool supports_native_output(std::string_view model, const json::object& schema) const;
  /// `validation_failed`, saying why, if the model cannot take the block.
  [[nodiscard]] Result<> check_media(std::string_view model, const MediaBlock& media) const;

  /// `validation_failed`, naming the field, unless the request's model is set up and takes its options.
  [[nodiscard]] Result<> check_options(const ModelRequest& request) const;

  /// The indexes of those of `media` that the provider refuses by themselves, found with small requests.
  /// `blank` names the model and the task.
  Async<std::vector<std::size_t>> find_refused_media(ModelRequest blank, std::vector<MediaBlock> media,
                                                     std::stop_token stop);
  /// The model's server has shown that it reads no more than `tokens`.
  void note_window(std::string_view model, std::int64_t tokens);

  /// `budget_exceeded` if MAX_USD_PER_DAY leaves no room for a call to an embedding model.
  [[nodiscard]] Result<> check_embedding(std::string_view model);
  /// Counts such a call towards the usage and the cap.
  void record_embedding(std::string_view model, std::int64_t tokens, Duration took);

  [[nodiscard]] ProviderStatus status() const;
  /// For a reloaded catalog. Calls in progress keep the facts they began with.
  void set_model_table(ModelTable table);

 private:
  explicit Herald(std::unique_ptr<llm::Dispatcher> dispatcher);

  std::unique_ptr<llm::Dispatcher> dispatcher_;
};

}  // namespace engine
