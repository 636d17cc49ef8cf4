#include "app/open_connectors.hpp"

#include "app/boot_failure.hpp"
#include "app/key_file.hpp"
#include "base/text.hpp"
#include "security/secrets.hpp"
#include "server/routes/routes.hpp"

namespace engine::app {

security::Fernet load_fernet(const Settings& settings, security::Secrets& secrets) {
  const fs::path file = settings.places.encryption_key_file();
  const auto& given = settings.connectors.encryption_keys;
  const std::string keys =
      given ? *given : value_or_throw(read_or_create_key(file, security::Fernet::generate_key()));
  for (const std::string_view key : split(keys, ',')) {
    secrets.add(key);
  }
  return value_or_throw(security::Fernet::from_keys(keys), file.string() + " is damaged: ");
}

std::unique_ptr<connectors::Connectors> open_connectors(const Settings& settings,
                                                        connectors::ConnectorServices services,
                                                        brain::Database& database,
                                                        const std::string& address) {
  services.folder = settings.places.data_folder / "connectors";
  services.variables = settings.connectors.variables;
  services.allowed_hosts = settings.network_allowlist;
  const auto& base = settings.connectors.redirect_base_url;
  services.callback_base = base ? &*base : &address;
  services.callback_path = server::oauth_callback_path;
  security::Fernet fernet = load_fernet(settings, services.secrets);
  return std::make_unique<connectors::Connectors>(std::move(services), database, std::move(fernet));
}

}  // namespace engine::app
