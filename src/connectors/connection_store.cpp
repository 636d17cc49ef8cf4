#include "connectors/connection_store.hpp"

#include "brain/transaction.hpp"

namespace engine::connectors {

std::vector<ConnectionRecord> ConnectionStore::read_all() const {
  std::vector<ConnectionRecord> records;
  for (brain::Rows rows = database_.query("SELECT ref_id, server_name, sealed FROM connections");
       rows.next();) {
    ConnectionRecord& record = records.emplace_back(rows.text(0), rows.text(1));
    const auto plaintext = fernet_.decrypt(rows.view(2));
    record.locked = !plaintext;
    if (plaintext) {
      const json::value sealed = parse_stored_json(*plaintext);
      record.entry = sealed.at("entry");
      record.account = from_json<oauth::Account>(object_at(sealed.as_object(), "oauth"));
    }
  }
  return records;
}

std::vector<ConnectionRecord> ConnectionStore::load_all() {
  std::vector<ConnectionRecord> records = read_all();
  for (const ConnectionRecord& record : records) {
    if (!record.locked) {
      database_.execute("UPDATE connections SET sealed = ? WHERE ref_id = ?",
                        {sealed(record), record.ref_id});
    }
  }
  return records;
}

std::string ConnectionStore::sealed(const ConnectionRecord& record) const {
  const json::object content{{"entry", record.entry}, {"oauth", as_json(record.account)}};
  return fernet_.encrypt(dump(content), clock_.now());
}

void ConnectionStore::save(const ConnectionRecord& record) {
  brain::Transaction transaction(database_, brain::Durability::synced);
  database_.execute("DELETE FROM connections WHERE server_name = ? AND ref_id != ?",
                    {record.server_name, record.ref_id});
  database_.execute(
      "INSERT INTO connections (ref_id, server_name, sealed) VALUES (?, ?, ?) "
      "ON CONFLICT (ref_id) DO UPDATE SET sealed = excluded.sealed",
      {record.ref_id, record.server_name, sealed(record)});
  transaction.commit();
}

void ConnectionStore::remove(std::string_view ref_id) {
  brain::Transaction transaction(database_, brain::Durability::synced);
  database_.execute("DELETE FROM connections WHERE ref_id = ?", {ref_id});
  transaction.commit();
}

std::optional<Offer> ConnectionStore::load_offer(std::string_view ref_id) const {
  brain::Rows rows =
      database_.query("SELECT offer FROM connections WHERE ref_id = ? AND offer IS NOT NULL", {ref_id});
  if (!rows.next()) {
    return std::nullopt;
  }
  return offer_from(parse_stored_json(rows.view(0)).as_object());
}

void ConnectionStore::save_offer(std::string_view ref_id, std::string_view offer) {
  database_.execute("UPDATE connections SET offer = ? WHERE ref_id = ?", {offer, ref_id});
}

}  // namespace engine::connectors
