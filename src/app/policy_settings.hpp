#pragma once

// What the serving Engine and its commands both derive from the settings.

#include "app/settings/settings.hpp"
#include "permissions/policy.hpp"
#include "service/catalog_reloader.hpp"

namespace engine::app {

service::CatalogSource catalog_source(const Settings& settings);
permissions::PolicySettings policy_settings(const Settings& settings);
/// The Engine's own value of a variable, or nothing.
fs::path path_in_environment(const Settings& settings, const std::string& name);

}  // namespace engine::app
