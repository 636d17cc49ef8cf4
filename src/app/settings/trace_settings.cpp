#include "app/settings/trace_settings.hpp"

#include <set>

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>
#include <fmt/format.h>

#include "base/version.hpp"
#include "connectors/entry_credentials.hpp"
#include "observability/traces/trace_settings.hpp"

namespace engine::app {
namespace {

using observability::TraceSettings;
using Pairs = std::vector<std::pair<std::string, std::string>>;

/// Reads `key=value,key=value`, whose parts are percent-encoded. Empty if it is malformed.
std::optional<Pairs> pairs_in(const std::vector<std::string>& items) {
  Pairs pairs;
  for (const std::string_view item : items) {
    const std::size_t equals = item.find('=');
    const auto key = boost::urls::make_pct_string_view(trim(item.substr(0, equals)));
    const auto value = boost::urls::make_pct_string_view(trim(item.substr(equals + 1)));
    if (equals == std::string_view::npos || !key || !value || key->empty()) {
      return std::nullopt;
    }
    pairs.emplace_back(key->decode(), value->decode());
  }
  return pairs;
}

/// Notes the variables that it is asked for, so that the others can be reported.
class OtelReader {
 public:
  OtelReader(const Variables& variables, std::vector<std::string>& warnings)
      : reader_(variables), warnings_(warnings) {}

  /// They are secrets also while traces are off. A header that only names a data set or a tenant is none.
  [[nodiscard]] std::vector<std::string> credentials() const {
    std::vector<std::string> found;
    connectors::ServerEntry collector;
    for (const char* form : {"OTEL_EXPORTER_OTLP_", "OTEL_EXPORTER_OTLP_TRACES_"}) {
      const std::string headers = fmt::format("{}HEADERS", form);
      found.push_back(reader_.text(headers).value_or(""));
      collector.url = reader_.text(fmt::format("{}ENDPOINT", form)).value_or("");
      collector.headers.clear();
      for (const auto& [key, value] : pairs_in(reader_.list(headers)).value_or(Pairs())) {
        collector.headers.emplace_back(key, value);
      }
      std::ranges::move(connectors::credentials_in(collector), std::back_inserter(found));
    }
    std::erase(found, "");
    return found;
  }

  /// These variables are often set for a whole cluster, and for other programs. So a value that cannot be
  /// honoured is reported, and does not keep the Engine from starting.
  std::shared_ptr<const TraceSettings> read() {
    if (!is_on()) {
      return nullptr;
    }
    TraceSettings settings{.url = read_url(), .headers = read_headers(), .sends_json = read_protocol()};
    const std::size_t blocking = reader_.problems().size();
    read_options(settings);
    for (const std::string& problem : reader_.problems()) {
      warnings_.push_back(problem + (blocking > 0 ? ", so no traces are sent" : ", so it is ignored"));
    }
    if (blocking > 0) {
      return nullptr;
    }
    report_unknown();
    return std::make_shared<TraceSettings>(std::move(settings));
  }

 private:
  bool is_on() {
    const std::vector<std::string> exporters = reader_.list(known("OTEL_TRACES_EXPORTER"));
    const auto names = [&](std::string_view exporter) {
      return std::ranges::any_of(
          exporters, [&](const std::string& name) { return equals_ignoring_case(name, exporter); });
    };
    if (equals_ignoring_case(reader_.text(known("OTEL_SDK_DISABLED")).value_or(""), "true") ||
        names("none")) {
      return false;
    }
    if (!exporters.empty() && !names("otlp")) {
      warnings_.emplace_back("OTEL_TRACES_EXPORTER does not name otlp, so no traces are sent");
      return false;
    }
    return !exporters.empty() || reader_.text(exporter_option("ENDPOINT"));
  }

  void read_options(TraceSettings& settings) {
    settings.resource = read_resource();
    read_sampler(settings);
    settings.captures_content =
        reader_
            .choice<bool>(known("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"),
                          {{"true", true}, {"false", false}, {"span_only", true}, {"no_content", false}})
            .value_or(false);
    constexpr std::int64_t hour = 3'600'000;
    settings.timeout =
        Duration(reader_.integer(exporter_option("TIMEOUT"), 1, hour).value_or(settings.timeout.count()));
    settings.delay =
        Duration(reader_.integer(known("OTEL_BSP_SCHEDULE_DELAY"), 1, hour).value_or(settings.delay.count()));
    settings.max_batch =
        reader_.integer(known("OTEL_BSP_MAX_EXPORT_BATCH_SIZE"), 1, 2048).value_or(settings.max_batch);
    settings.max_waiting =
        reader_.integer(known("OTEL_BSP_MAX_QUEUE_SIZE"), 1, 100'000).value_or(settings.max_waiting);
  }

  std::string known(std::string name) { return *known_.insert(std::move(name)).first; }

  /// The variable for traces alone if that is set, and otherwise the one for all signals.
  std::string exporter_option(std::string_view option) {
    const std::string own = known(fmt::format("OTEL_EXPORTER_OTLP_TRACES_{}", option));
    const std::string shared = known(fmt::format("OTEL_EXPORTER_OTLP_{}", option));
    return reader_.text(own) ? own : shared;
  }

  Pairs read_pairs(const std::string& name) {
    auto pairs = pairs_in(reader_.list(name));
    if (!pairs) {
      reader_.reject(name,
                     "must be key=value pairs between commas, with a comma or a % in them percent-encoded");
    }
    return std::move(pairs).value_or(Pairs());
  }

  std::string read_url() {
    const std::string name = exporter_option("ENDPOINT");
    const bool is_valid = reader_.url(name).has_value();
    boost::urls::url url(is_valid ? reader_.text(name).value() : "http://localhost:4318");
    if (name == "OTEL_EXPORTER_OTLP_ENDPOINT") {
      const std::string path(url.encoded_path());
      url.set_encoded_path(path + (path.ends_with('/') ? "v1/traces" : "/v1/traces"));
    }
    return std::string(url.buffer());
  }

  net::HttpHeaders read_headers() {
    const std::string name = exporter_option("HEADERS");
    net::HttpHeaders headers;
    for (const auto& [key, value] : read_pairs(name)) {
      if (net::problem_with(headers.emplace_back(key, value))) {
        reader_.reject(name, "holds a name or a value that a header cannot have");
      }
    }
    return headers;
  }

  std::map<std::string, std::string> read_resource() {
    std::map<std::string, std::string> resource{{"service.name", "engine"},
                                                {"service.version", std::string(engine_version())}};
    for (const auto& [key, value] : read_pairs(known("OTEL_RESOURCE_ATTRIBUTES"))) {
      resource[key] = value;
    }
    if (const auto service = reader_.text(known("OTEL_SERVICE_NAME"))) {
      resource["service.name"] = *service;
    }
    return resource;
  }

  /// Returns whether it is the one with JSON.
  bool read_protocol() {
    return reader_.choice<bool>(exporter_option("PROTOCOL"), {{"http/protobuf", false}, {"http/json", true}})
        .value_or(false);
  }

  void read_sampler(TraceSettings& settings) {
    struct Sampler {
      bool follows_caller = true;
      /// Empty if the argument gives it.
      std::optional<double> ratio;
    };
    const Sampler sampler = reader_
                                .choice<Sampler>(known("OTEL_TRACES_SAMPLER"),
                                                 {{"always_on", {false, 1}},
                                                  {"always_off", {false, 0}},
                                                  {"traceidratio", {false, std::nullopt}},
                                                  {"parentbased_always_on", {true, 1}},
                                                  {"parentbased_always_off", {true, 0}},
                                                  {"parentbased_traceidratio", {true, std::nullopt}}})
                                .value_or(Sampler{true, 1});
    settings.follows_caller = sampler.follows_caller;
    settings.ratio =
        sampler.ratio ? *sampler.ratio : reader_.number(known("OTEL_TRACES_SAMPLER_ARG"), 0, 1).value_or(1);
  }

  void report_unknown() {
    for (const auto& [name, value] : reader_.variables()) {
      const bool is_off = value == "none";
      if (name.starts_with("OTEL_") && !known_.contains(name) && reader_.text(name) && !is_off) {
        warnings_.push_back(name + " has no effect on the Engine's traces");
      }
    }
  }

  SettingsReader reader_;
  std::vector<std::string>& warnings_;
  std::set<std::string> known_;
};

}  // namespace

std::shared_ptr<const TraceSettings> read_trace_settings(SettingsReader& reader,
                                                         std::vector<std::string>& warnings) {
  OtelReader otel(reader.variables(), warnings);
  for (std::string& credential : otel.credentials()) {
    reader.add_credential(std::move(credential));
  }
  return otel.read();
}

}  // namespace engine::app
