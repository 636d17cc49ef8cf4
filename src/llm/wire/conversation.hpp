#pragma once

#include <forward_list>
#include <string>
#include <string_view>
#include <unordered_set>
#include <variant>
#include <vector>

#include "llm/wire/names.hpp"
#include "llm/wire/wire.hpp"

namespace engine::llm {

/// Text that is not blank, or media that the model takes.
using Part = std::variant<std::string_view, const MediaBlock*>;

/// A call under the id and name that it has on the wire.
struct SentCall {
  const ToolCall* call;
  std::string_view id;
  std::string name;
  /// Its input as it goes on the wire, if that has other names for its properties or wraps it.
  std::optional<json::object> renamed_input;

  [[nodiscard]] const json::object& input() const { return renamed_input ? *renamed_input : call->input; }
};

struct SentResult {
  std::string_view id;
  std::string name;
  /// Never blank. A failure's begins with its error.
  std::string_view text;
  bool failed = false;
  std::vector<const MediaBlock*> media;
};

struct UserTurn {
  /// One for each call of the turn before, in their order.
  std::vector<SentResult> results;
  std::vector<Part> parts;

  /// For formats whose results hold only text: the results' media, labelled, and then `parts`.
  [[nodiscard]] std::vector<Part> parts_with_result_media() const;
};

struct ModelTurn {
  /// No other model's thinking, and no thinking at the end. No blank text either, unless Anthropic wrote it
  /// before thinking that is replayed.
  std::vector<std::variant<const TextBlock*, const ThinkingBlock*, SentCall>> items;
  /// Whether the model that is now asked wrote it.
  bool is_own = false;
  /// Whether its signatures and encrypted reasoning may be sent.
  bool replays_reasoning = false;
};

/// The user's side is never empty. The model's is empty in the last round, and only there.
struct Round {
  UserTurn user;
  ModelTurn model;
};

/// A history in the shape that every provider accepts: turns alternate, the user's comes first and last, and
/// each call has one result. A history that grows at its end gives rounds that grow at their end, which
/// caches and signed reasoning depend on. It refers to the request's messages, which must outlive it.
class Conversation {
 public:
  explicit Conversation(const Outgoing& outgoing);
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;

  [[nodiscard]] const std::vector<Round>& rounds() const { return rounds_; }
  [[nodiscard]] const ToolAliases& aliases() const { return aliases_; }
  [[nodiscard]] bool has_media() const { return has_media_; }
  [[nodiscard]] std::size_t media_bytes() const { return media_bytes_; }
  /// How many calls without a result, and results without a call, had to be repaired.
  [[nodiscard]] int repairs() const { return repairs_; }

 private:
  void add_model_message(const Message& message, bool is_stale);
  void add_user_block(const Block& block);
  void add_result(const ToolResult& result);
  void add_text(std::string_view text);
  void close_user_turn();
  SentCall send(const ToolCall& call, bool is_own);
  /// The media itself, or a note in its place.
  Part admit(const MediaBlock& media);
  /// Stores generated text for as long as the views of it are used.
  std::string_view keep(std::string text);

  const Outgoing& outgoing_;
  ToolAliases aliases_;
  /// By name, the tools that have a property under another name on the wire.
  std::map<std::string_view, const ToolDefinition*> renamed_tools_;
  std::vector<Round> rounds_;
  /// The stored ids of the calls that the last round's results answer.
  std::vector<std::string_view> awaited_ids_;
  std::unordered_set<std::string_view> sent_ids_;
  std::forward_list<std::string> kept_;
  bool user_has_spoken_ = false;
  bool has_media_ = false;
  std::size_t media_bytes_ = 0;
  int repairs_ = 0;
};

/// Whether it is a call, or text that is not blank.
bool is_answer(const Block& block);
/// For a reply that was asked for `without_reasoning`: later requests leave out the same reasoning.
void mark_reasoning_restart(Reply& reply);
/// A result's text for formats that have no flag for failure.
std::string flagged_text(const SentResult& result);
/// The parts joined by blank lines, if all are text.
std::optional<std::string> as_plain_text(const std::vector<Part>& parts);

}  // namespace engine::llm
