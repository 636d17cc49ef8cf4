#pragma once

// A small model that is asked for an answer after many calls may just copy their form, although it has no
// tools. It answers once its history holds no calls to copy.

#include <memory>
#include <vector>

#include "tools/tool.hpp"

namespace engine::agent {

/// Whether `text` is a call of one of `tools`, written out in place of an answer.
bool imitates_call(std::string_view text, const tools::ToolList& tools);

/// The same conversation, with each call and its result rewritten as prose in a user message.
std::vector<std::shared_ptr<const Message>> with_calls_as_prose(
    const std::vector<std::shared_ptr<const Message>>& messages);

}  // namespace engine::agent
