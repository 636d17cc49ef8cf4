#pragma once

#include "app/settings/settings_reader.hpp"
#include "builtins/web/web_settings.hpp"

namespace engine::app {

builtins::WebSettings read_web_settings(SettingsReader& reader);

}  // namespace engine::app
