#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/agent_settings.hpp"
#include "agent/extension.hpp"
#include "catalog/catalog.hpp"
#include "journal/turn_log.hpp"
#include "llm/models.hpp"

namespace engine::agent {

struct TurnRequest {
  std::string task_id;
  std::string message;
  std::vector<MediaBlock> media;
  /// The model is told of such a document, where the request would otherwise be refused. It is for clients
  /// that would send the same message again with every later one.
  bool keeps_unreadable_documents = false;
  /// What the application tells the model along with the message. Clients do not see it again.
  std::string context;
  /// See journal::NewTurn. It is only for a task that has no conversation yet.
  std::optional<std::int64_t> earlier_task;
  std::vector<event::LeftOut> left_out;
  /// An IANA name. Empty keeps the task's.
  std::optional<std::string> timezone;
  /// As the client wrote them. What is empty keeps the task's.
  WorkspaceChoice workspace;
  MemoryChoice memory;
  journal::LabelChange labels;
  /// A catalog name or a definition. Empty keeps the task's.
  std::optional<json::value> agent;
  journal::TurnOptions options;
  std::optional<std::string> idempotency_key;
  std::optional<std::string> edit_message_id;
  /// If set, `message` and `media` are not used.
  std::optional<std::string> retry_message_id;
  /// The new message follows this one, which is on another branch.
  std::optional<std::string> after_message_id;
  /// A chat's turn that no client follows is cancelled to make way, even if it waits for an answer.
  bool replaces_waiting_turn = false;
  /// Other writes that belong in the commit that opens the turn. It is called last.
  std::function<void()> in_same_commit;
  /// The request is refused if it would change what lasts for the task, such as its agent or its roots.
  bool keeps_task_settings = false;
  /// If set, it must succeed at the moment when the turn is accepted.
  std::function<Result<>()> precondition;
  /// See Intake::prepare.
  std::string digest;
};

/// Tells whether two requests carry the same message.
std::string digest_of(const TurnRequest& request);

/// A person's text as it is stored: without invisible characters and the Engine's own credentials.
std::string cleaned(std::string_view text, const security::Secrets& secrets);

/// Whether `model` can be shown the media. The bytes of a document always pass, since their text can stand
/// in.
Result<> check_media(const llm::Models& models, std::string_view model, const MediaBlock& media);

inline constexpr std::string_view time_source = "time";

/// Tells the model that a message is sent now, in the zone `given`, or else the task's, or else the Engine's.
/// It is attached to the message, so that the system prompt never changes.
ContextBlock time_of_sending(journal::Journal& journal, const AgentSettings& settings,
                             std::optional<std::int64_t> task,
                             const std::optional<std::string>& given = std::nullopt);

/// Refuses what could not work, before anything is stored.
class Intake {
 public:
  Intake(const AgentSettings& settings, const catalog::Catalog& catalog, const llm::Models& models,
         journal::Journal& journal, const Extensions& extensions)
      : settings_(settings), catalog_(catalog), models_(models), journal_(journal), extensions_(extensions) {}

  /// Does the part of accepting a request that grows with its size: it sets the digest, and cleans the text.
  Async<> prepare(TurnRequest& request) const;
  /// Only a request that has been prepared may go on to be stored. `task` is the one that it continues, if
  /// any.
  [[nodiscard]] Result<journal::NewTurn> accept(const TurnRequest& request,
                                                const std::optional<journal::Task>& task) const;
  /// Refuses a cleaned message that is blank, or larger than the model's window.
  [[nodiscard]] Result<> check_message(std::string_view message, std::string_view model) const;
  /// The name of the model that `request` would get.
  [[nodiscard]] std::string model_for(const TurnRequest& request) const;
  /// The same for a turn, which may not be set up yet.
  [[nodiscard]] std::string model_for(const journal::TurnLog& log) const;
  /// Checks that this model accepts the media.
  [[nodiscard]] Result<> check_media(const MediaBlock& media, const TurnRequest& request) const;

 private:
  [[nodiscard]] Result<std::vector<Block>> content_of(const TurnRequest& request,
                                                      std::string_view model) const;

  const AgentSettings& settings_;
  const catalog::Catalog& catalog_;
  const llm::Models& models_;
  journal::Journal& journal_;
  const Extensions& extensions_;
};

}  // namespace engine::agent
