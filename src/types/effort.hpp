#pragma once

#include <optional>
#include <set>

#include "base/enum_names.hpp"

namespace engine {

class Fields;

/// How hard a model is asked to think, in rising order. Each model has some of these levels.
BOOST_DEFINE_ENUM_CLASS(Effort, none, minimal, low, medium, high, xhigh, max)

/// The member `effort` of a request or an agent, which takes the five levels that mean the same everywhere.
std::optional<Effort> read_effort(Fields& fields);

/// The one of `levels` that is closest to `wanted`; the higher of two that are equally close.
std::optional<Effort> nearest_effort(Effort wanted, const std::set<Effort>& levels);

}  // namespace engine
