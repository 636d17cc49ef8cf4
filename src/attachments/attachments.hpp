#pragma once

// attachments/ exists because models take few kinds of document, and none of any size. It gives an attached
// document its text, which the model gets in its place, and a tool that reads on in a long one. The text is
// kept in the document's own block, so it goes wherever that goes: into a fork, or away with its message.

#include "agent/intake.hpp"
#include "sandbox/sandbox.hpp"
#include "withholding/withholding.hpp"

namespace engine::attachments {

class Attachments : public agent::Extension {
 public:
  Attachments(sandbox::Sandbox& sandbox, const llm::Models& models, const security::Secrets& secrets,
              withholding::Withholding& withholding, WorkerPool& workers)
      : sandbox_(sandbox), models_(models), secrets_(secrets), withholding_(withholding), workers_(workers) {}

  /// Gives the documents of a request for `model` their text, or says which cannot be read.
  Async<Result<>> read_documents(agent::TurnRequest& request, std::string model);

  Async<> prepare(agent::Turn& turn) override;
  Async<> preview(agent::Turn& turn) override;
  Async<> before_model(agent::Turn& turn) override;
  Async<> after_tool(agent::Turn& turn, agent::ToolUse& use, ToolOutput& output) override;

 private:
  /// One that cannot be read gets the cause as its text. Returns the first such fault.
  Async<Result<>> add_texts(std::vector<MediaBlock>& media, std::string model, std::stop_token stop);
  /// `tokens` is the room that the message has left, and what this document takes is deducted.
  Async<std::optional<ToolError>> add_text(MediaBlock& document, std::string model, std::int64_t& tokens,
                                           std::stop_token stop);
  void offer_tool(agent::Turn& turn);

  sandbox::Sandbox& sandbox_;
  const llm::Models& models_;
  const security::Secrets& secrets_;
  withholding::Withholding& withholding_;
  WorkerPool& workers_;
};

}  // namespace engine::attachments
