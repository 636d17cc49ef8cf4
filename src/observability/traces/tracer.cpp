#include "observability/traces/tracer.hpp"

#include <charconv>

#include <fmt/format.h>

#include "base/text.hpp"
#include "brain/transaction.hpp"
#include "observability/traces/otlp.hpp"
#include "observability/traces/otlp_json.hpp"

namespace engine::observability {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_content_bytes = 32U << 20U;
/// Many collectors refuse a request of more than 4 MiB.
constexpr std::size_t max_batch_content_bytes = 2U << 20U;
constexpr std::size_t max_response_bytes = 1U << 20U;
constexpr Duration max_retry_delay = 1min;
constexpr std::int64_t max_retry_after_seconds = 3600;

/// W3C Trace Context has the last 56 bits of an id be random. Other samplers keep the highest too.
bool is_among_share(std::string_view trace_id, double ratio) {
  constexpr std::size_t random_digits = 14;
  const std::string_view digits = trace_id.substr(trace_id.size() - random_digits);
  std::uint64_t randomness = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), randomness, 16);
  return randomness >= static_cast<std::uint64_t>((1 - ratio) * 0x1p56);
}

/// The statuses that OTLP says to try again.
bool is_temporary(int status) {
  return status == 429 || status == 502 || status == 503 || status == 504;
}

void warn(std::string_view message, std::string_view cause) {
  log::warning("traces", message, {.extra = {{"cause", cause}}});
}

}  // namespace

void Tracer::open(brain::Brain& brain, TaskDirectory& tasks) try {
  brain_ = &brain;
  tasks_ = &tasks;
  table().end_unresumable();
  if (table().last_position()) {
    start_sending();
  }
} catch (const brain::StorageError& cause) {
  warn("earlier spans could not be read", cause.what());
}

void Tracer::close() {
  brain_ = nullptr;
  sender_.cancel();
}

void Tracer::begin(const Span& span) try {
  if (takes(span)) {
    const bool resumes = !std::holds_alternative<span::ModelCall>(span.work);
    table().begin(timed(span), tasks_->key_of(span.context.task_id), resumes);
  }
} catch (const brain::StorageError& cause) {
  warn("a span could not be stored", cause.what());
}

void Tracer::end(const Span& span) try {
  if (!takes(span)) {
    return;
  }
  TraceSpan ended = timed(span);
  if (span.content) {
    // It is taken off again if the content is still there when the span is sent.
    ended.attributes["engine.content_dropped"] = true;
  }
  const auto task = tasks_->key_of(span.context.task_id);
  brain::Transaction transaction(brain_->database());
  const Time start = table().end(ended, task);
  if (std::holds_alternative<span::Turn>(span.work)) {
    table().end_rest(task, ended.trace_id, ended.end);
  }
  const std::vector<std::string> dropped = table().drop_beyond(settings_.max_waiting);
  transaction.commit();

  std::ranges::for_each(dropped, std::bind_front(&Tracer::release_content, this));
  dropped_ += dropped.size();
  if (span.content && start > last_erasure_) {
    keep_content(ended.id, *span.content);
  }
  start_sending();
} catch (const brain::StorageError& cause) {
  warn("a span could not be stored", cause.what());
}

void Tracer::drop_content() {
  last_erasure_ = clock_.now();
  contents_.clear();
  content_bytes_ = 0;
}

Async<> Tracer::finish(std::stop_token stop) {
  finishing_.request_stop();
  co_await sender_.join(stop);
}

bool Tracer::takes(const Span& span) const {
  if (brain_ == nullptr) {
    return false;
  }
  const Trace trace = trace_of(span.context);
  const bool caller_decides = settings_.follows_caller && !trace.caller_span_id.empty();
  return caller_decides ? trace.is_sampled_by_caller : is_among_share(trace.id, settings_.ratio);
}

TraceSpan Tracer::timed(const Span& span) const {
  TraceSpan described = describe(span, redactor_);
  described.end = clock_.now();
  described.start = described.end - span.duration.value_or(Duration());
  return described;
}

void Tracer::keep_content(const std::string& span_id, const SpanContent& content) {
  release_content(span_id);
  auto captured = std::make_shared<CapturedContent>(capture(content));
  if (content_bytes_ + captured->bytes <= max_content_bytes) {
    content_bytes_ += captured->bytes;
    contents_[span_id] = std::move(captured);
  }
}

void Tracer::release_content(const std::string& span_id) {
  if (const auto kept = contents_.extract(span_id)) {
    content_bytes_ -= kept.mapped()->bytes;
  }
}

void Tracer::start_sending() {
  if (!std::exchange(is_sending_, true)) {
    sender_.spawn(send_all());
  }
}

Async<> Tracer::send_all() {
  try {
    Duration delay = settings_.delay;
    Duration backoff = settings_.delay;
    while (table().last_position()) {
      const bool is_last_try = !co_await sleep_for(delay, finishing_.get_token());
      Batch batch = co_await next_batch();
      const bool has_more = batch.has_more;
      const auto retry_after = co_await send(std::move(batch));
      if (dropped_ > 0) {
        warn("spans were dropped",
             fmt::format("{} were beyond OTEL_BSP_MAX_QUEUE_SIZE", std::exchange(dropped_, 0)));
      }
      if (retry_after && is_last_try) {
        break;
      }
      backoff = retry_after ? std::min(2 * backoff, max_retry_delay) : settings_.delay;
      delay = !retry_after && has_more ? Duration() : std::max(retry_after.value_or(Duration()), backoff);
    }
  } catch (const brain::StorageError& cause) {
    warn("spans could not be read", cause.what());
  }
  is_sending_ = false;
}

Async<Tracer::Batch> Tracer::next_batch() {
  while (true) {
    const Time erasure_before = last_erasure_;
    Batch batch = co_await brain_->read([this, contents = contents_,
                                         last = table().last_position()](brain::Database& reader) {
      std::vector<TraceSpan> spans = SpanTable(reader).ended(last.value_or(0), settings_.max_batch);
      Batch made;
      for (std::size_t bytes = 0; made.span_ids.size() < spans.size() && bytes < max_batch_content_bytes;) {
        TraceSpan& span = spans[made.span_ids.size()];
        made.span_ids.push_back(span.id);
        if (const auto content = contents.find(span.id); content != contents.end()) {
          span.attributes.erase("engine.content_dropped");
          add_content(span, *content->second, redactor_);
          bytes += content->second->bytes;
        }
      }
      made.has_more = made.span_ids.size() < spans.size() || std::ssize(spans) == settings_.max_batch;
      const auto encode = settings_.sends_json ? encode_json_request : encode_request;
      made.body = encode(settings_.resource, std::span(spans).first(made.span_ids.size()));
      return made;
    });
    if (last_erasure_ == erasure_before) {
      co_return batch;
    }
  }
}

Async<std::optional<Duration>> Tracer::send(Batch batch) {
  net::HttpRequest request{.method = "POST",
                           .url = settings_.url,
                           .headers = settings_.headers,
                           .body = std::move(batch.body),
                           .idle_timeout = std::nullopt,
                           .total_timeout = settings_.timeout};
  request.headers.push_back(
      {"Content-Type", settings_.sends_json ? "application/json" : "application/x-protobuf"});
  const auto response = co_await http_.fetch(std::move(request), sender_.token(), max_response_bytes);
  const std::string problem =
      response ? fmt::format("it answered HTTP {}", response->status) : response.error().message;
  if (response ? is_temporary(response->status) : response.error().kind != net::HttpFailure::too_large) {
    if (!std::exchange(is_failing_, true)) {
      warn("the collector takes no spans, so they are kept for later", problem);
    }
    const auto asked =
        response ? parse_integer(net::header_value(response->headers, "Retry-After")) : std::nullopt;
    co_return std::chrono::seconds(std::clamp<std::int64_t>(asked.value_or(0), 0, max_retry_after_seconds));
  }
  is_failing_ = false;
  const auto count_rejected = settings_.sends_json ? rejected_in_json : rejected_in;
  if (!response || response->status / 100 != 2) {
    warn(fmt::format("the collector refused {} spans, which are dropped", batch.span_ids.size()), problem);
  } else if (const std::int64_t rejected = count_rejected(response->body); rejected > 0) {
    warn(fmt::format("the collector rejected {} of {} spans", rejected, batch.span_ids.size()), problem);
  }
  remove(batch.span_ids);
  co_return std::nullopt;
}

void Tracer::remove(const std::vector<std::string>& span_ids) {
  brain::Transaction transaction(brain_->database());
  for (const std::string& id : span_ids) {
    table().remove(id);
    release_content(id);
  }
  transaction.commit();
}

}  // namespace engine::observability
