#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "base/async.hpp"
#include "llm/model_call.hpp"
#include "types/model_facts.hpp"

namespace engine::llm {

/// The models that a turn can call. Wherever one is named, it is "name", "provider:name", or empty for the
/// main one. Use it on the event loop only.
class Models {
 public:
  virtual ~Models() = default;

  /// Streams one reply, with retries and the fallback model, records it in the ledger and reports it to the
  /// sink as "model_call". `observer` may be null. On `stop` it returns some error at once. Otherwise:
  /// - `context_overflow`, with `details.context_window` if the server named it;
  /// - `llm_rate_limited`, with `details.retry_after` in seconds if known;
  /// - `llm_timeout`; `budget_exceeded` for the daily cap; `validation_failed` for a model not set up;
  /// - `llm_provider_error`, whose `details.reason` is `auth`, `quota`, `not_found`, `media` (the provider
  ///   rejected a media block, or with `details.too_much_media` their amount), `policy`, `invalid_request`,
  ///   `overloaded`, `server`, `network`, `tls`, `incomplete`, `malformed`, `stale_reasoning`, `too_large`,
  ///   `empty` or `output_limit` (no answer, even on a second try).
  virtual Async<Result<Reply>> complete(ModelRequest request, ReplyObserver* observer,
                                        std::stop_token stop) = 0;

  [[nodiscard]] virtual ModelFacts facts(std::string_view model) const = 0;
  [[nodiscard]] virtual std::string planner_model() const = 0;
  [[nodiscard]] virtual std::string light_model() const = 0;

  /// Whether the provider can hold this model to this schema, in a request that also has tools.
  [[nodiscard]] virtual bool supports_native_output(std::string_view model,
                                                    const json::object& schema) const = 0;
  /// `validation_failed`, saying why, if the model cannot take the block.
  [[nodiscard]] virtual Result<> check_media(std::string_view model, const MediaBlock& media) const = 0;
  /// `validation_failed`, naming the field, unless the request's model is set up and takes its options.
  [[nodiscard]] virtual Result<> check_options(const ModelRequest& request) const = 0;

  /// The indexes of those of `media` that the provider refuses by themselves, found with small requests.
  /// `blank` names the model and the task.
  virtual Async<std::vector<std::size_t>> find_refused_media(ModelRequest blank,
                                                             std::vector<MediaBlock> media,
                                                             std::stop_token stop) = 0;
  /// The model's server has shown that it reads no more than `tokens`.
  virtual void record_context_window(std::string_view model, std::int64_t tokens) = 0;
};

}  // namespace engine::llm
