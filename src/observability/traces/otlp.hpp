#pragma once

// The protobuf messages of OTLP's trace service.

#include <map>
#include <span>

#include "observability/traces/trace_span.hpp"

namespace engine::observability {

inline constexpr int internal_kind = 1;
inline constexpr int client_kind = 3;
inline constexpr int error_status = 2;

/// An ExportTraceServiceRequest.
std::string encode_request(const std::map<std::string, std::string>& resource,
                           std::span<const TraceSpan> spans);

/// How many spans an ExportTraceServiceResponse says were rejected. Any other body says none.
std::int64_t rejected_in(std::string_view response);

}  // namespace engine::observability
