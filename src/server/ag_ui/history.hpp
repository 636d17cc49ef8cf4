#pragma once

#include "service/chats.hpp"

namespace engine::server::ag_ui {

/// A task's conversation as AG-UI's messages. The replies of an open turn are left out, since they are
/// streamed.
json::array messages_of(const service::ChatHistory& history);

}  // namespace engine::server::ag_ui
