#pragma once

#include <map>
#include <random>

#include "llm/failure.hpp"
#include "llm/ledger.hpp"
#include "llm/model_client.hpp"
#include "llm/model_directory.hpp"
#include "llm/quota_gate.hpp"
#include "llm/scripted.hpp"
#include "llm/token_command.hpp"

namespace engine::llm {

/// Sees a call through: its attempts, the corrections and waits between them, the fallback model and the
/// accounts.
class Dispatcher {
 public:
  Dispatcher(ModelDirectory directory, ScriptedModel scripted, ModelClient::Services services);

  /// As ModelClient::complete.
  Async<Result<Reply>> complete(ModelRequest request, ReplyObserver* observer, std::stop_token stop);

  /// As ModelClient::find_refused_media.
  Async<std::vector<std::size_t>> find_refused_media(ModelRequest blank, std::vector<MediaBlock> media,
                                                     std::stop_token stop);

  /// `budget_exceeded` once the day's calls have cost MAX_USD_PER_DAY.
  Result<> check_daily_cap();
  /// Records a call in the ledger, and reports it.
  void account(const ModelRequest& request, const std::string& origin, const Usage& usage,
               const Failure* failure, Duration took);

  [[nodiscard]] ModelDirectory& directory() { return directory_; }
  [[nodiscard]] Wire wire_of(const Model& model) const;
  /// How the latest call ended, if the provider failed it.
  [[nodiscard]] std::optional<FailureKind> outage() const { return outage_; }

 private:
  struct Call {
    ModelRequest request;
    ReplyObserver* observer;
    std::stop_token stop;
    int retries = 0;
    bool has_renewed_token = false;
    /// Of the latest attempt.
    bool has_shown_pieces = false;
    std::int64_t estimated_input_tokens = 0;
    std::string token;
  };
  struct ModelState {
    QuotaGate gate;
    Quirks quirks;
    /// The provider's objection to each, by the digest of the tool's definition.
    std::map<std::string, std::string> refused_tools;
  };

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

  void note_outcome(const Attempted<Reply>& outcome);
  static void announce_retry(Call& call, const Model& model, const Failure& failure, Duration delay);

  ModelDirectory directory_;
  ScriptedModel scripted_;
  ModelClient::Services services_;
  Ledger ledger_;
  TokenCommand token_command_{directory_.settings(), services_.secrets};
  /// By "provider:model".
  std::map<std::string, ModelState> models_;
  std::optional<FailureKind> outage_;
  std::minstd_rand jitter_;
};

}  // namespace engine::llm
