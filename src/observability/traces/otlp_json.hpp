#pragma once

// The messages of otlp.hpp, in OTLP's JSON encoding.

#include <map>
#include <span>

#include "observability/traces/trace_span.hpp"

namespace engine::observability {

std::string encode_json_request(const std::map<std::string, std::string>& resource,
                                std::span<const TraceSpan> spans);

std::int64_t rejected_in_json(std::string_view response);

}  // namespace engine::observability
