#pragma once

// SQLite writes each page of a commit to its log with two system calls, which is most of what a large commit
// costs the event loop. A page means nothing until the commit's last one follows it, so those before can be
// written together.

#include <memory>

struct sqlite3_vfs;

namespace engine::brain {

/// Batches the writes to the log of each connection that is opened while it exists. Make only one in a
/// process.
class LogBatching {
 public:
  LogBatching();
  LogBatching(const LogBatching&) = delete;
  LogBatching& operator=(const LogBatching&) = delete;
  ~LogBatching();

 private:
  std::unique_ptr<sqlite3_vfs> vfs_;
};

}  // namespace engine::brain
