#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "observability/stored_event.hpp"

namespace engine::observability {

/// A value that is measured at each scrape.
struct Reading {
  std::string name;
  std::string help;
  double value = 0;
  std::map<std::string, std::string> labels;
};

/// Counts what has happened since the process started.
class Metrics {
 public:
  /// Users and connectors can name models and tools, so those after this many of each are labelled "other".
  static constexpr std::size_t max_label_values = 50;

  explicit Metrics(const security::Redactor& redactor);
  ~Metrics();

  void count(const StoredEvent& event);
  void count(const Span& span);
  /// `route` is the pattern, such as "/tasks/{id}".
  void count_request(std::string_view method, std::string_view route, unsigned status);

  /// In Prometheus's text format.
  [[nodiscard]] std::string render(const std::vector<Reading>& readings) const;

 private:
  class Families;
  std::unique_ptr<Families> families_;
};

}  // namespace engine::observability
