#pragma once

#include <string>

#include "app/settings/settings.hpp"

namespace engine::app {

/// What a newcomer needs: the address, where the key is, the provider, and a request to paste.
std::string welcome_text(const Settings& settings, const std::string& address);

}  // namespace engine::app
