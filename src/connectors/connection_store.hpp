#pragma once

#include <vector>

#include "brain/database.hpp"
#include "connectors/oauth/account.hpp"
#include "connectors/offer.hpp"
#include "security/fernet.hpp"

namespace engine::connectors {

/// What the brain keeps of a connection, apart from its offer.
struct ConnectionRecord {
  std::string ref_id;
  std::string server_name;
  /// As it was given, with `${NAME}` unexpanded.
  json::value entry;
  oauth::Account account;
  /// No encryption key decrypts the row, so `entry` and `account` are empty.
  bool locked = false;
};

/// The `connections` table. Entries and accounts are stored encrypted.
class ConnectionStore {
 public:
  ConnectionStore(brain::Database& database, const Clock& clock, security::Fernet fernet)
      : database_(database), clock_(clock), fernet_(std::move(fernet)) {}

  [[nodiscard]] brain::Database& database() const { return database_; }

  [[nodiscard]] std::vector<ConnectionRecord> read_all() const;
  /// The same, and it re-encrypts each record with the newest key. A locked record is left as it is.
  std::vector<ConnectionRecord> load_all();
  /// Syncs to disk. Replaces any other connection of the same server name.
  void save(const ConnectionRecord& record);
  void remove(std::string_view ref_id);

  [[nodiscard]] std::optional<Offer> load_offer(std::string_view ref_id) const;
  /// `offer` is its JSON.
  void save_offer(std::string_view ref_id, std::string_view offer);

 private:
  [[nodiscard]] std::string sealed(const ConnectionRecord& record) const;

  brain::Database& database_;
  const Clock& clock_;
  security::Fernet fernet_;
};

}  // namespace engine::connectors
