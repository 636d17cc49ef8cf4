#pragma once

#include "service/chats.hpp"

namespace engine::server::ai_sdk {

/// A task's conversation as UI messages, with the same ids and steps as its streams have.
json::array messages_of(const service::ChatHistory& history);

}  // namespace engine::server::ai_sdk
