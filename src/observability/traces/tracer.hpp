#pragma once

#include <map>
#include <memory>

#include "base/task_group.hpp"
#include "brain/brain.hpp"
#include "net/http_client.hpp"
#include "observability/traces/content.hpp"
#include "observability/traces/span_table.hpp"
#include "observability/traces/trace_settings.hpp"
#include "types/task_directory.hpp"

namespace engine::observability {

/// Sends spans to an OTLP collector. They wait in the brain, so neither a crash nor a collector that is down
/// loses any, and no turn waits for the collector. Their content waits in memory only, so the brain and its
/// backups get no second copy of a conversation.
class Tracer {
 public:
  Tracer(const Executor& executor, const Clock& clock, const security::Redactor& redactor,
         TraceSettings settings)
      : clock_(clock),
        redactor_(redactor),
        settings_(std::move(settings)),
        http_(executor),
        sender_(executor) {}

  /// Spans are taken from `open` until `close`.
  void open(brain::Brain& brain, TaskDirectory& tasks);
  void close();

  void begin(const Span& span);
  void end(const Span& span);
  /// For an erasure. It also covers the work under way, which may have been given the erased text.
  void drop_content();

  /// Sends what waits, without a delay or a second try.
  Async<> finish(std::stop_token stop);

 private:
  struct Batch {
    std::vector<std::string> span_ids;
    std::string body;
    bool has_more = false;
  };

  [[nodiscard]] bool takes(const Span& span) const;
  [[nodiscard]] TraceSpan timed(const Span& span) const;
  void keep_content(const std::string& span_id, const SpanContent& content);
  void release_content(const std::string& span_id);
  void start_sending();
  Async<> send_all();
  Async<Batch> next_batch();
  /// Returns how long the collector asked to be left alone, if the batch is to be sent again.
  Async<std::optional<Duration>> send(Batch batch);
  void remove(const std::vector<std::string>& span_ids);
  SpanTable table() { return SpanTable(brain_->database()); }

  const Clock& clock_;
  const security::Redactor& redactor_;
  TraceSettings settings_;
  net::HttpClient http_;
  brain::Brain* brain_ = nullptr;
  TaskDirectory* tasks_ = nullptr;

  /// By span id.
  std::map<std::string, std::shared_ptr<const CapturedContent>> contents_;
  std::size_t content_bytes_ = 0;
  Time last_erasure_;

  /// An outage is logged once.
  bool is_failing_ = false;
  std::size_t dropped_ = 0;
  bool is_sending_ = false;
  std::stop_source finishing_;
  TaskGroup sender_;
};

}  // namespace engine::observability
