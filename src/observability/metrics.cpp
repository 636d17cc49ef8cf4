#include "observability/metrics.hpp"

#include <set>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "base/loop_holds.hpp"

namespace engine::observability {
namespace {

using Counters = prometheus::Family<prometheus::Counter>;
using Histograms = prometheus::Family<prometheus::Histogram>;

void observe(Histograms& family, const prometheus::Labels& labels, Duration took) {
  static const std::vector<double> seconds{0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 300};
  family.Add(labels, seconds).Observe(std::chrono::duration<double>(took).count());
}

class BoundedLabel {
 public:
  std::string admit(std::string value) {
    if (seen_.size() < Metrics::max_label_values) {
      seen_.insert(value);
    }
    return seen_.contains(value) ? std::move(value) : "other";
  }

 private:
  std::set<std::string> seen_;
};

void add_loop_holds(prometheus::Registry& registry) {
  LoopHolds& holds = LoopHolds::of_this_thread();
  prometheus::BuildHistogram()
      .Name("engine_event_loop_hold_seconds")
      .Help("CPU time of the event loop between two looks at its sockets.")
      .Register(registry)
      .Add({}, std::vector<double>(LoopHolds::bounds.begin(), LoopHolds::bounds.end()))
      .ObserveMultiple(std::vector<double>(holds.counts().begin(), holds.counts().end()),
                       holds.total().count());
  auto& longest = prometheus::BuildGauge()
                      .Name("engine_event_loop_longest_hold_seconds")
                      .Help("The longest hold in the last minute, and since the last scrape.")
                      .Register(registry);
  longest.Add({{"window", "minute"}})
      .Set(holds.longest_in_last_minute(std::chrono::steady_clock::now()).count());
  longest.Add({{"window", "scrape"}}).Set(holds.take_longest().count());
}

}  // namespace

class Metrics::Families {
 public:
  explicit Families(const security::Redactor& its_redactor) : redactor(its_redactor) {}

  void count(const span::Turn& turn, Duration took) {
    turns.Add({{"outcome", turn.outcome}}).Increment();
    observe(turn_durations, {}, took);
  }

  void count(const span::ModelCall& call, Duration took) {
    const std::string model = models.admit(as_name(call.model, redactor));
    model_calls.Add({{"model", model}, {"purpose", call.purpose}, {"outcome", call.outcome}}).Increment();
    observe(model_durations, {{"model", model}}, took);
    for (const auto& [type, count] :
         {std::pair("input", call.input_tokens), std::pair("output", call.output_tokens),
          std::pair("cache_hit", call.cache_hit_tokens), std::pair("cache_write", call.cache_write_tokens)}) {
      tokens.Add({{"model", model}, {"type", type}}).Increment(static_cast<double>(count));
    }
    if (call.cost_usd) {
      costs.Add({{"model", model}}).Increment(*call.cost_usd);
    }
  }

  void count(const span::ToolCall& call, Duration took) {
    const std::string tool = tools.admit(as_name(call.tool, redactor));
    tool_calls.Add({{"tool", tool}, {"outcome", call.failed ? "failed" : "ok"}}).Increment();
    observe(tool_durations, {{"tool", tool}}, took);
  }

  void count(const span::Permission& verdict, Duration /*took*/) {
    decisions.Add({{"outcome", verdict.granted ? "granted" : "denied"}, {"source", verdict.source}})
        .Increment();
  }

  void count(const span::Wait& /*wait*/, Duration /*took*/) {}
  void count(const span::Recall& /*recall*/, Duration /*took*/) {}
  void count(const span::SubAgent& /*sub_agent*/, Duration /*took*/) {}
  void count(const span::ToolUse& /*use*/, Duration /*took*/) {}

  Counters& counters(const std::string& name, const std::string& help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }

  Histograms& histograms(const std::string& name, const std::string& help) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(registry);
  }

  const security::Redactor& redactor;
  prometheus::Registry registry;
  BoundedLabel models;
  BoundedLabel tools;
  Counters& events = counters("engine_events_total", "Events of every kind.");
  Counters& requests = counters("engine_http_requests_total", "Requests that reached a route.");
  Counters& turns = counters("engine_turns_total", "Turns that ended.");
  Counters& model_calls = counters("engine_model_calls_total", "Attempts to call a model.");
  Counters& tokens = counters("engine_model_tokens_total", "Tokens. Input includes cache hits and writes.");
  Counters& costs = counters("engine_model_cost_usd_total", "The cost of the calls whose price is known.");
  Counters& tool_calls = counters("engine_tool_calls_total", "Tool calls that ran in a turn.");
  Counters& decisions = counters("engine_permission_decisions_total", "Calls that needed permission.");
  Histograms& turn_durations =
      histograms("engine_turn_duration_seconds", "From a message to its turn's end.");
  Histograms& model_durations =
      histograms("engine_model_call_duration_seconds", "One attempt to call a model.");
  Histograms& tool_durations = histograms("engine_tool_call_duration_seconds", "One tool call.");
};

Metrics::Metrics(const security::Redactor& redactor) : families_(std::make_unique<Families>(redactor)) {}

Metrics::~Metrics() = default;

void Metrics::count(const StoredEvent& event) {
  families_->events.Add({{"kind", event.kind}, {"level", std::string(event.level)}}).Increment();
}

void Metrics::count(const Span& span) {
  std::visit([&](const auto& work) { families_->count(work, span.duration.value_or(Duration())); },
             span.work);
}

void Metrics::count_request(std::string_view method, std::string_view route, unsigned status) {
  families_->requests
      .Add({{"method", std::string(method)},
            {"route", std::string(route)},
            {"status", std::to_string(status)}})
      .Increment();
}

std::string Metrics::render(const std::vector<Reading>& readings) const {
  prometheus::Registry measured;
  for (const auto& [name, help, value, labels] : readings) {
    prometheus::BuildGauge().Name(name).Help(help).Register(measured).Add(labels).Set(value);
  }
  add_loop_holds(measured);
  const prometheus::TextSerializer text;
  return text.Serialize(measured.Collect()) + text.Serialize(families_->registry.Collect());
}

}  // namespace engine::observability
