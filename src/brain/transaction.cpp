#include "brain/transaction.hpp"

#include <sqlite3.h>

namespace engine::brain {

Transaction::Transaction(Database& database, Durability durability)
    : database_(database),
      nested_(database.in_transaction()),
      synced_(!nested_ && durability == Durability::synced) {
  if (synced_) {
    // A copy of the brain has a rollback journal. With FULL, a power cut could bring that back after the
    // commit.
    database_.execute_script("PRAGMA synchronous = EXTRA");
  }
  database_.execute(nested_ ? "SAVEPOINT nested" : "BEGIN");
}

void Transaction::commit() {
  database_.execute(nested_ ? "RELEASE nested" : "COMMIT");
  committed_ = true;
}

Transaction::~Transaction() {
  const auto attempt = [this](const char* sql) {
    sqlite3_exec(database_.handle(), sql, nullptr, nullptr, nullptr);
  };
  // After some errors, such as a full disk, SQLite has rolled back by itself.
  if (!committed_ && database_.in_transaction()) {
    attempt(nested_ ? "ROLLBACK TO nested; RELEASE nested" : "ROLLBACK");
  }
  if (synced_) {
    attempt("PRAGMA synchronous = NORMAL");
  }
}

}  // namespace engine::brain
