#include "base/worker_pool.hpp"

#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

namespace engine {

namespace asio = boost::asio;

namespace {

class LoopWorkers : public asio::execution_context::service {
 public:
  static inline asio::execution_context::id id;

  explicit LoopWorkers(asio::execution_context& loop) : service(loop) {}
  WorkerPool& pool() { return pool_; }

 private:
  void shutdown() override { pool_.stop(); }

  WorkerPool pool_;
};

}  // namespace

class WorkerPool::Threads {
 public:
  ~Threads() { queue_.stop(); }

  /// `job` must not throw. `then` follows it on the same thread, which by then counts as free.
  void post(std::size_t max_threads, std::function<void()> job, std::function<void()> then) {
    if (unfinished_ >= threads_.size() && threads_.size() < max_threads) {
      threads_.emplace_back([this] { queue_.run(); });
    }
    ++unfinished_;
    asio::post(queue_, [this, job = std::move(job), then = std::move(then)] {
      job();
      --unfinished_;
      then();
    });
  }

 private:
  asio::io_context queue_;
  asio::executor_work_guard<asio::io_context::executor_type> keep_running_{queue_.get_executor()};
  std::atomic<std::size_t> unfinished_ = 0;
  std::vector<std::jthread> threads_;
};

WorkerPool::WorkerPool(std::size_t max_threads) : max_threads_(max_threads) {}

WorkerPool::~WorkerPool() = default;

void WorkerPool::stop() {
  threads_.reset();
}

Async<> WorkerPool::run_on_worker(std::function<void()> job) {
  if (!threads_) {
    threads_ = std::make_unique<Threads>();
  }
  const Executor loop = co_await asio::this_coro::executor;
  std::exception_ptr fault;
  Signal finished;
  const auto attempt = [&] {
    try {
      job();
    } catch (...) {
      fault = std::current_exception();
    }
  };
  const auto report = [&finished, loop] { asio::post(loop, [&finished] { finished.notify_all(); }); };
  threads_->post(max_threads_, attempt, report);
  co_await finished.wait();
  if (fault) {
    std::rethrow_exception(fault);
  }
}

WorkerPool& workers_of(const Executor& loop) {
  return asio::use_service<LoopWorkers>(asio::query(loop, asio::execution::context)).pool();
}

}  // namespace engine
