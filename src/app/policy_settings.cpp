#include "app/policy_settings.hpp"

namespace engine::app {

service::CatalogSource catalog_source(const Settings& settings) {
  return {settings.places.catalog, settings.places.roots, settings.hooks.loads_file};
}

permissions::PolicySettings policy_settings(const Settings& settings) {
  permissions::RulePlaces places{settings.places.roots, {sandbox::Sandbox::home()}};
  if (const fs::path home = path_in_environment(settings, "HOME"); home.is_absolute()) {
    places.homes.push_back(home);
  }
  places.mirror = settings.replay_folder;
  return {settings.network_allowlist, std::move(places), settings.sandbox.read_paths,
          /*is_offline=*/!settings.replay_folder.empty()};
}

fs::path path_in_environment(const Settings& settings, const std::string& name) {
  const auto found = settings.sandbox.environment.find(name);
  return found == settings.sandbox.environment.end() ? "" : found->second;
}

}  // namespace engine::app
