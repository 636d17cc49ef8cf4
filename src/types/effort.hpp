#pragma once

#include <optional>
#include <set>
#include <string_view>

namespace engine {

class Fields;

/// How hard a model is asked to think, in rising order. Each model has some of these levels.
enum class Effort { none, minimal, low, medium, high, xhigh, max };

std::string_view name_of(Effort effort);
std::optional<Effort> effort_named(std::string_view name);

/// The member `effort` of a request or an agent, which takes the five levels that mean the same everywhere.
std::optional<Effort> read_effort(Fields& fields);

/// The one of `levels` that is closest to `wanted`; the higher of two that are equally close.
std::optional<Effort> nearest_effort(Effort wanted, const std::set<Effort>& levels);

}  // namespace engine
