#pragma once

#include <functional>
#include <optional>

#include "brain/database.hpp"
#include "journal/context_view.hpp"

namespace engine::journal {

/// Stands for the turn of a message that was written elsewhere: a fork's copy, or a chat client's history.
inline constexpr std::int64_t no_turn = 0;

/// A message and its place in the task's tree.
struct StoredMessage {
  std::int64_t key = 0;
  std::optional<std::int64_t> parent;
  std::int64_t position = 0;
  std::int64_t context_tokens = 0;
  /// Set if the model's view of the conversation changed at this message.
  std::optional<ContextView> view;
  Message message;
};

/// The messages table and their media. It works on a worker's connection too.
class MessageStore {
 public:
  explicit MessageStore(brain::Database& database) : database_(database) {}

  /// Returns the new key. Media is stored once however often it is used, and its blocks get their digests.
  std::int64_t append(std::int64_t task, std::int64_t turn, std::optional<std::int64_t> parent,
                      Message& message, std::int64_t context_tokens, std::string_view encoded_content = "");
  void add_context(std::int64_t message, const ContextBlock& block);
  void set_view(std::int64_t message, const ContextView& view);

  /// Visits `leaf` and then its ancestors, newest first, while `visit` returns true. Media has no bytes yet.
  void walk_back(std::optional<std::int64_t> leaf, const std::function<bool(StoredMessage&)>& visit);
  void load_media(Message& message);
  void load_media(MediaBlock& media);
  bool has_media(std::int64_t task);

  /// From now on `history` gives this for the stored image of its digest. Without `base64`, the original's
  /// bytes stay.
  void save_prepared_image(const MediaBlock& image);
  bool has_prepared_image(std::string_view digest);

  /// Reads no further back than the last summary, and only the media that the model is shown. It shares the
  /// messages of `known` that have not changed, which is much quicker than parsing them.
  History history(std::int64_t leaf, const History& known = {});
  /// The same, unless it is too long to read on the event loop.
  std::optional<History> short_history(std::int64_t leaf);
  /// Makes a block what `history` would give.
  void load_for_model(MediaBlock& media);

  std::optional<std::int64_t> key_of(std::int64_t task, std::string_view id);
  std::optional<StoredMessage> find(std::int64_t task, std::string_view id);
  /// The task in which a message was written, if it still exists, and then its forks.
  std::vector<std::int64_t> tasks_with(std::string_view id);
  // These two give the oldest first, and media without its bytes.
  /// Without tool results.
  std::vector<Message> messages_of_turn(std::int64_t task, std::int64_t turn);
  /// The messages with keys above `after`, on every branch. A fork's copies are left out.
  std::vector<StoredMessage> of_ended_turns(std::int64_t task, std::int64_t after, std::size_t limit);

  bool belongs_to(std::int64_t message, std::int64_t task);

 private:
  std::optional<History> read_history(std::int64_t leaf, const History& known, std::size_t max_bytes);
  StoredMessage get(std::int64_t key);

  brain::Database& database_;
};

}  // namespace engine::journal
