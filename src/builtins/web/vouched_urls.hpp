#pragma once

#include <string>
#include <vector>

#include "journal/journal.hpp"
#include "net/url.hpp"

namespace engine::builtins {

/// The URLs that a task's model did not compose: the user wrote them, or a search found them. One that the
/// model composed can carry the user's data to its host.
class VouchedUrls {
 public:
  explicit VouchedUrls(journal::Journal& journal) : journal_(journal) {}

  /// They count for the task, with its sub-agents, from now on.
  void add_search_results(const std::string& task_id, const std::vector<net::Url>& urls);
  Async<bool> contains(net::Url url, std::string task_id);

 private:
  journal::Journal& journal_;
};

/// Whether `text` holds this very URL, with or without punctuation around it.
bool mentions_url(std::string_view text, const net::Url& url);

}  // namespace engine::builtins
