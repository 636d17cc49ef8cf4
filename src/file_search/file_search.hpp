#pragma once

// file_search/ exists to find the passages of a workspace's text files and documents that answer a question.
// It keeps an index beside the brain, brings that up to date at each search, and ranks as memory does.

#include "base/worker_pool.hpp"
#include "file_search/index.hpp"
#include "memory/vectors/embedder.hpp"
#include "sandbox/sandbox.hpp"
#include "security/redactor.hpp"
#include "tools/tool.hpp"

namespace engine::file_search {

struct Findings;
struct Query;
struct Scope;

/// Offers the `file_search` tool, and looks after its index.
class FileSearch : public tools::ToolSource {
 public:
  /// `folder` holds the index. Without an `embedder`, search is by keyword and no text leaves the machine.
  FileSearch(sandbox::Sandbox& sandbox, fs::path folder, std::shared_ptr<memory::Embedder> embedder,
             const security::Redactor& redactor);

  tools::ToolList tools() override { return {tool_}; }

  Async<std::expected<Findings, ToolOutput>> search(Scope scope, Query query, sandbox::PathLimits limits,
                                                    std::stop_token stop);

  /// Erases what the index holds of files that are gone, until `stop`. It sleeps while there is no index.
  Async<> run(std::stop_token stop);
  /// As WorkerPool::stop.
  void stop() { worker_.stop(); }

 private:
  /// The index is free again when the result is destroyed. Null if `stop` comes first.
  Async<std::shared_ptr<void>> lock(std::stop_token stop);
  /// Runs one step of upkeep between searches. False if it says so, fails or is stopped.
  Async<bool> maintain(std::function<bool()> step, std::stop_token stop);

  sandbox::Sandbox& sandbox_;
  std::shared_ptr<memory::Embedder> embedder_;
  const security::Redactor& redactor_;
  std::shared_ptr<tools::Tool> tool_;
  Index index_;
  /// Only this thread uses the index. A long first search then holds up none of the Engine's other work.
  WorkerPool worker_{1};
  bool is_locked_ = false;
  int waiting_ = 0;
  Signal unlocked_;
  Signal searched_;
};

std::shared_ptr<tools::Tool> make_file_search_tool(sandbox::Sandbox& sandbox, FileSearch& file_search);

}  // namespace engine::file_search
