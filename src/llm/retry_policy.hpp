#pragma once

#include <optional>

#include "llm/failure.hpp"

namespace engine::llm {

/// How long to wait after a failure that follows `earlier_retries` retries: what the provider asked for, else
/// a doubling delay less some jitter (`chance` is from 0 to 1). Empty if waiting would not help, or if the
/// provider asks for more than a minute.
std::optional<Duration> retry_delay(const Failure& failure, int earlier_retries, Duration base,
                                    double chance);

/// Whether another model might succeed with the same request.
bool should_try_fallback(const Failure& failure);

}  // namespace engine::llm
