#pragma once

// The spans of a turn and of its calls. Their ids come from the journal, and each ends in the commit that
// ends its work, so a turn that is resumed has each of them once.

#include "agent/ending.hpp"
#include "agent/turn.hpp"

namespace engine::agent {

/// The span of a turn or a sub-agent, from its start until now. `outcome` is null until it ends.
Span span_of(Turn& turn, const Outcome* outcome);

SpanContext span_context_of(const Turn& turn, const ToolCall& call);
/// `output` is null until the call ends.
Span span_of(Turn& turn, const ToolCall& call, const ToolOutput* output);

/// See SpanContent. Null unless traces have content.
std::shared_ptr<const security::scan::KnownValues> result_secrets_for_traces(Turn& turn);

}  // namespace engine::agent
