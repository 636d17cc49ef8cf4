#include <list>

#include "agent/approvals.hpp"
#include "agent/entries.hpp"
#include "agent/spans.hpp"
#include "agent/steps.hpp"
#include "agent/tool_call.hpp"
#include "base/async_mutex.hpp"
#include "base/off_loop.hpp"

namespace engine::agent {
namespace {

std::size_t size_of_result(const ToolCall& call, const ToolOutput& output) {
  return bounded_size(call.input) + output.text.size();
}

class ToolRound {
 public:
  ToolRound(Turn& turn, tools::ToolExecutor& executor, const Extensions& extensions)
      : turn_(turn), executor_(executor), extensions_(extensions), stop_(turn.executor, turn.stop.token()) {}

  Async<> run() {
    std::vector<Async<>> jobs;
    for (std::size_t index = turn_.state().delivered; index < turn_.state().calls.size(); ++index) {
      const journal::CallState& call = turn_.state().calls[index];
      if (call.held) {
        continue;
      }
      turn_.sink.begin_span(span_of(turn_, call.call, nullptr));
      if (auto reviewed = co_await admit(turn_, call, executor_)) {
        unfinished_.push_back({index, reviewed->review.footprint});
        jobs.push_back(run_when_free(std::prev(unfinished_.end()), std::move(*reviewed)));
      } else {
        co_await finish(index, std::move(reviewed.error()));
      }
    }
    co_await deliver_held_results();
    co_await run_together(std::move(jobs));
  }

 private:
  struct Job {
    std::size_t index;
    tools::Footprint footprint;
  };
  using JobHandle = std::list<Job>::iterator;

  Async<> run_when_free(JobHandle job, tools::ReviewedCall reviewed) {
    while (!stop_.token().stop_requested() && must_wait(job)) {
      co_await job_ended_.wait(stop_.token());
    }
    ++running_;
    try {
      const journal::CallState& call = turn_.state().calls[job->index];
      ToolOutput output =
          co_await run_call(turn_, call, std::move(reviewed), executor_, extensions_, stop_.token());
      co_await finish(job->index, std::move(output));
    } catch (...) {
      stop_.request_stop();
      throw;
    }
    --running_;
    unfinished_.erase(job);
    job_ended_.notify_all();
  }

  bool must_wait(JobHandle job) {
    const auto goes_first = [&](const Job& earlier) {
      return tools::must_run_in_order(earlier.footprint, job->footprint);
    };
    return running_ >= turn_.settings.max_parallel_calls || std::any_of(unfinished_.begin(), job, goes_first);
  }

  /// An output is committed as soon as it exists, even if it must wait for its place in the history.
  Async<> finish(std::size_t index, ToolOutput output) {
    const journal::TurnState& state = turn_.state();
    const ToolCall& call = state.calls[index].call;
    // A resumed call may finish without returning to the request that it raised before the restart.
    CallApprover(turn_, call).withdraw();
    const Span span = span_of(turn_, call, &output);
    const auto lock = co_await delivering_.lock();
    journal::Entry entry{.in_same_commit = [&] { turn_.sink.end_span(span); }};
    if (index == state.delivered) {
      co_await off_loop(size_of_result(call, output), [&] { add_result(entry, call, std::move(output)); });
    } else {
      entry.records.emplace_back(journal::record::Held{{call.id, std::move(output)}});
    }
    co_await turn_.log->prepare(entry);
    turn_.log->commit(std::move(entry));
    co_await deliver_held_results();
  }

  Async<> deliver_held_results() {
    const journal::TurnState& state = turn_.state();
    while (state.has_open_calls() && state.calls[state.delivered].held) {
      const journal::CallState& next = state.calls[state.delivered];
      journal::Entry entry;
      co_await off_loop(size_of_result(next.call, *next.held),
                        [&] { add_result(entry, next.call, *next.held); });
      co_await turn_.log->prepare(entry);
      turn_.log->commit(std::move(entry));
    }
  }

  Turn& turn_;
  tools::ToolExecutor& executor_;
  const Extensions& extensions_;
  StopScope stop_;
  std::list<Job> unfinished_;
  std::size_t running_ = 0;
  Signal job_ended_;
  /// Keeps the results in order while a large one is with a worker.
  AsyncMutex delivering_;
};

}  // namespace

Async<> run_tool_round(Turn& turn, tools::ToolExecutor& executor, const Extensions& extensions) {
  ToolRound round(turn, executor, extensions);
  co_await round.run();
}

}  // namespace engine::agent
