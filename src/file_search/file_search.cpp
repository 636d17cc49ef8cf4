#include "file_search/file_search.hpp"

#include "base/log.hpp"
#include "file_search/search.hpp"

namespace engine::file_search {
namespace {

constexpr std::chrono::hours sweep_interval(1);

void log_loss(const brain::StorageError& failure) {
  log::warning("file_search", "the index is discarded, and will be rebuilt",
               {.extra = {{"cause", failure.what()}}});
}

}  // namespace

FileSearch::FileSearch(sandbox::Sandbox& sandbox, fs::path folder, std::shared_ptr<memory::Embedder> embedder,
                       const security::Redactor& redactor)
    : sandbox_(sandbox),
      embedder_(std::move(embedder)),
      redactor_(redactor),
      tool_(make_file_search_tool(sandbox, *this)),
      index_(std::move(folder)) {}

Async<std::expected<Findings, ToolOutput>> FileSearch::search(Scope scope, Query query,
                                                              sandbox::PathLimits limits,
                                                              std::stop_token stop) {
  FileReader reader(sandbox_, std::move(limits), stop);
  const auto asked = std::chrono::steady_clock::now();
  std::string cause;
  // After a failure, the second attempt starts from an empty index.
  for (int failures = 0; failures < 2;) {
    auto held = co_await lock(stop);
    if (!held) {
      co_return std::unexpected(not_run());
    }
    try {
      Search search({index_, worker_, reader, embedder_.get(), redactor_, waiting_}, asked, stop);
      auto findings = co_await search.run(scope, query);
      if (!search.gave_way()) {
        searched_.notify_all();
        co_return findings;
      }
      held.reset();
      co_await yield_to_loop();
      continue;
    } catch (const brain::StorageError& failure) {
      log_loss(failure);
      cause = failure.what();
      ++failures;
    }
    co_await worker_.run([this] { index_.erase(); });
  }
  co_return std::unexpected(
      tool_failure(Reason::unavailable, "the index cannot be stored, so use grep: " + cause));
}

Async<> FileSearch::run(std::stop_token stop) {
  auto next_sweep = std::chrono::steady_clock::now();
  while (!stop.stop_requested()) {
    if (!index_.exists()) {
      co_await searched_.wait(stop);
      next_sweep = std::chrono::steady_clock::now() + sweep_interval;
      continue;
    }
    if (std::chrono::steady_clock::now() >= next_sweep) {
      next_sweep = std::chrono::steady_clock::now() + sweep_interval;
      const auto sweep = [this] {
        remove_outdated(index_);
        return true;
      };
      co_await maintain(sweep, stop);
    }
    while (co_await maintain([this] { return index_.continue_purge(); }, stop)) {
      // A search that waits goes first.
      co_await yield_to_loop();
    }
    co_await searched_.wait(stop, std::chrono::ceil<Duration>(next_sweep - std::chrono::steady_clock::now()));
  }
}

Async<bool> FileSearch::maintain(std::function<bool()> step, std::stop_token stop) {
  const auto held = co_await lock(stop);
  if (!held || stop.stop_requested()) {
    co_return false;
  }
  co_return co_await worker_.run([&] {
    try {
      return step();
    } catch (const brain::StorageError& failure) {
      log_loss(failure);
      index_.erase();
      return false;
    }
  });
}

Async<std::shared_ptr<void>> FileSearch::lock(std::stop_token stop) {
  while (is_locked_) {
    ++waiting_;
    const Wake wake = co_await unlocked_.wait(stop);
    --waiting_;
    if (wake == Wake::stopped) {
      co_return nullptr;
    }
  }
  is_locked_ = true;
  co_return std::shared_ptr<void>(this, [this](void* /*self*/) {
    is_locked_ = false;
    unlocked_.notify_all();
  });
}

}  // namespace engine::file_search
