#pragma once

#include <map>

#include "recall/forgetting/exposure.hpp"

namespace engine::recall {

/// Censors a task's context views, which carry a summary, the user's requests and their attachments past a
/// compaction. Give it the messages in order.
class ViewCensor {
 public:
  explicit ViewCensor(const Target& target) : target_(target) {}

  /// Media that the user sends again in a message that stays is no longer counted as erased.
  void add_media(const json::array& blocks, bool is_erased);
  void add_cut_request(const json::array& before, const json::array& after);
  /// `id` is the one by which the model names an attachment.
  [[nodiscard]] bool is_erased_attachment(std::string_view id) const;

  /// `first_cut_source` is the position of the first message on the view's path that was erased, or lost some
  /// of the user's words.
  void censor(json::object& view, std::int64_t first_cut_source, const Exposure& exposure) const;

 private:
  [[nodiscard]] std::string what_is_left_of(std::string_view copy) const;
  void drop_erased_media(json::object& view) const;

  const Target& target_;
  std::set<std::string> erased_media_;
  /// What is left of each user's text that was cut.
  std::map<std::string, std::string> cut_requests_;
};

}  // namespace engine::recall
