#pragma once

#include "app/settings/settings.hpp"
#include "replay/referee.hpp"

namespace engine::app {

/// Runs a recording in an Engine of its own, which has the catalog and the sandbox of `settings`, and neither
/// their folders, their brain nor their providers. Gives the first difference, if there is one. Throws
/// BootFailure.
std::optional<std::string> run_replay(Settings settings, replay::Recording& recording, replay::Mode mode,
                                      replay::Notes& notes);

}  // namespace engine::app
