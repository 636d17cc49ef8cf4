#include "observability/metrics.hpp"

#include <set>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace engine::raven {
namespace {

using Counters = prometheus::Family<prometheus::Counter>;
using Histograms = prometheus::Family<prometheus::Histogram>;

std::string label(const json::object& fields, std::string_view name) {
  return std::string(string_at(fields, name));
}

void observe_duration(Histograms& family, const prometheus::Labels& labels, const json::object& fields) {
  static const std::vector<double> seconds{0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 300};
  family.Add(labels, seconds).Observe(number_at(fields, "duration_ms").value_or(0) / 1000);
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

}  // namespace

class Metrics::Families {
 public:
  void count_turn(const json::object& fields) {
    turns.Add({{"outcome", label(fields, "outcome")}}).Increment();
    observe_duration(turn_durations, {}, fields);
  }

  void count_model_call(const json::object& fields) {
    const std::string model = models.admit(label(fields, "model"));
    model_calls
        .Add({{"model", model}, {"purpose", label(fields, "purpose")}, {"outcome", label(fields, "outcome")}})
        .Increment();
    observe_duration(model_durations, {{"model", model}}, fields);
    for (const std::string type : {"input", "output", "cache_hit", "cache_write"}) {
      tokens.Add({{"model", model}, {"type", type}})
          .Increment(number_at(fields, type + "_tokens").value_or(0));
    }
    if (const auto cost = number_at(fields, "cost_usd")) {
      costs.Add({{"model", model}}).Increment(*cost);
    }
  }

  void count_tool_call(const json::object& fields) {
    const std::string tool = tools.admit(label(fields, "tool"));
    tool_calls.Add({{"tool", tool}, {"outcome", flag_at(fields, "failed") ? "failed" : "ok"}}).Increment();
    observe_duration(tool_durations, {{"tool", tool}}, fields);
  }

  void count_decision(const json::object& fields) {
    const std::string outcome = flag_at(fields, "granted") ? "granted" : "denied";
    decisions.Add({{"outcome", outcome}, {"source", label(fields, "source")}}).Increment();
  }

  Counters& counters(const std::string& name, const std::string& help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }

  Histograms& histograms(const std::string& name, const std::string& help) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(registry);
  }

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

Metrics::Metrics() : families_(std::make_unique<Families>()) {}

Metrics::~Metrics() = default;

void Metrics::count(const StoredEvent& event) {
  families_->events.Add({{"kind", event.kind}, {"level", std::string(event.level)}}).Increment();
  if (event.kind == "turn_ended") {
    families_->count_turn(event.fields);
  } else if (event.kind == "model_call") {
    families_->count_model_call(event.fields);
  } else if (event.kind == "tool_call") {
    families_->count_tool_call(event.fields);
  } else if (event.kind == "permission_decision") {
    families_->count_decision(event.fields);
  }
}

void Metrics::count_request(std::string_view method, std::string_view route, unsigned status) {
  families_->requests
      .Add({{"method", std::string(method)},
            {"route", std::string(route)},
            {"status", std::to_string(status)}})
      .Increment();
}

std::string Metrics::render(const std::vector<Reading>& readings) const {
  prometheus::Registry gauges;
  for (const auto& [name, help, value, labels] : readings) {
    prometheus::BuildGauge().Name(name).Help(help).Register(gauges).Add(labels).Set(value);
  }
  const prometheus::TextSerializer text;
  return text.Serialize(gauges.Collect()) + text.Serialize(families_->registry.Collect());
}

}  // namespace engine::raven
