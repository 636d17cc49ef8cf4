#include "permissions/reached_hosts.hpp"

namespace engine::permissions {

void ReachedHosts::add(std::int64_t task, std::int64_t message, std::string_view host) {
  database_.execute("INSERT OR REPLACE INTO reached_hosts VALUES (?, ?, ?)", {task, host, message});
}

std::vector<std::string> ReachedHosts::since(std::int64_t task, std::int64_t message) {
  std::vector<std::string> hosts;
  for (brain::Rows rows = database_.query(
           "SELECT host FROM reached_hosts WHERE task = ? AND message >= ? ORDER BY host", {task, message});
       rows.next();) {
    hosts.push_back(rows.text(0));
  }
  return hosts;
}

void ReachedHosts::copy_to_fork(std::int64_t source, std::int64_t message, std::int64_t fork,
                                std::int64_t copy) {
  database_.execute(
      "REPLACE INTO reached_hosts SELECT ?, host, ? FROM reached_hosts WHERE task = ? AND message = ?",
      {fork, copy, source, message});
}

}  // namespace engine::permissions
