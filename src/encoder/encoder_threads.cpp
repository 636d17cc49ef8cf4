#include "encoder/encoder_threads.hpp"

#include <mutex>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>

#include "encoder/kernels/instruction_sets.hpp"

namespace engine::encoder {
namespace {

namespace asio = boost::asio;

/// A busy core gives this a tenth of its time. A lower priority would leave new messages without vectors for
/// as long as a build keeps the machine busy.
constexpr int background_niceness = 10;

std::unexpected<Error> stopped() {
  return fail(ErrorCode::unavailable, "the encoder was stopped");
}

/// Takes results to the loop until that shuts down, which a thread must not race with. Asio shuts the newest
/// service down first, so this closes before the loop's queue is emptied.
class ResultGate : public asio::execution_context::service {
 public:
  static inline asio::execution_context::id id;

  explicit ResultGate(asio::execution_context& loop) : service(loop) {}

  template <class Handler>
  void post(const Executor& loop, Handler handler) {
    const std::scoped_lock lock(mutex_);
    if (is_open_) {
      asio::post(loop, std::move(handler));
    }
  }

 private:
  void shutdown() override {
    const std::scoped_lock lock(mutex_);
    is_open_ = false;
  }

  std::mutex mutex_;
  bool is_open_ = true;
};

}  // namespace

/// Unlike a WorkerPool, it lets a caller leave before the job ends, so a job must own all that it uses.
class EncoderThreads::Thread {
 public:
  Thread(const char* name, int niceness) {
    asio::post(pool_, [name, niceness] {
      pthread_setname_np(pthread_self(), name);
      // On Linux this changes only the calling thread.
      setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + niceness);
    });
  }

  template <class T>
  Async<Result<T>> run(std::function<Result<T>()> job, std::stop_token stop) {
    struct Outcome {
      std::optional<Result<T>> result;
      Signal arrived;
    };
    const auto outcome = std::make_shared<Outcome>();
    const Executor loop = co_await asio::this_coro::executor;
    auto& gate = asio::use_service<ResultGate>(asio::query(loop, asio::execution::context));
    asio::post(pool_, [job = std::move(job), stop, outcome, loop, &gate] {
      gate.post(loop, [outcome, result = stop.stop_requested() ? stopped() : attempt(job)]() mutable {
        outcome->result = std::move(result);
        outcome->arrived.notify_all();
      });
    });
    co_await outcome->arrived.wait(stop);
    co_return std::move(outcome->result).value_or(stopped());
  }

 private:
  template <class T>
  static Result<T> attempt(const std::function<Result<T>()>& job) try {
    return job();
  } catch (const std::exception& failure) {
    return fail(ErrorCode::unavailable, std::string("the encoder failed: ") + failure.what());
  }

  asio::thread_pool pool_{1};
};

EncoderThreads::EncoderThreads(Location location)
    : location_(std::move(location)), kernels_(*supported_instruction_sets().front().kernels) {}

EncoderThreads::~EncoderThreads() = default;

Async<Result<Encoding>> EncoderThreads::encode(std::string text, Priority priority, std::stop_token stop) {
  if (!foreground_) {
    foreground_ = std::make_unique<Thread>("encoder", 0);
    background_ = std::make_unique<Thread>("encoder-backlog", background_niceness);
    trim_.emplace(co_await asio::this_coro::executor);
  }
  CO_TRY(co_await open_model(stop));
  auto job = [model = model_, &kernels = kernels_, text = std::move(text)] {
    return encoder::encode(*model, kernels, text);
  };
  Result<Encoding> encoding;
  if (priority == Priority::foreground) {
    ++foreground_texts_;
    encoding = co_await foreground_->run<Encoding>(std::move(job), stop);
    if (--foreground_texts_ == 0) {
      foreground_idle_.notify_all();
    }
  } else {
    // Two threads can share a physical core or a container's quota, where niceness does not help.
    if (foreground_texts_ > 0) {
      co_await foreground_idle_.wait(stop);
    }
    encoding = co_await background_->run<Encoding>(std::move(job), stop);
  }
  // The word vectors of a batch take megabytes, which the heap would keep while the Engine is idle.
  trim_->set(std::chrono::seconds(1), [] { malloc_trim(0); });
  if (!encoding && !stop.stop_requested()) {
    // The file is damaged. Opening it again finds the one that `engine memory setup` puts in its place.
    model_.reset();
  }
  co_return encoding;
}

Async<Result<>> EncoderThreads::open_model(std::stop_token stop) {
  while (is_opening_) {
    if (co_await opening_ended_.wait(stop) == Wake::stopped) {
      co_return stopped();
    }
  }
  if (model_ && !model_->has_changed()) {
    co_return Result<>();
  }
  model_.reset();
  is_opening_ = true;
  auto job = [location = location_] { return open_or_prepare(location); };
  auto opened = co_await foreground_->run<ModelFile>(std::move(job), stop);
  is_opening_ = false;
  opening_ended_.notify_all();
  model_ = std::make_shared<const ModelFile>(CO_TRY(std::move(opened)));
  co_return Result<>();
}

}  // namespace engine::encoder
