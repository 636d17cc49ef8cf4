#pragma once

#include "brain/database.hpp"

namespace engine::brain {

enum class Durability {
  /// Survives a killed process; a power cut may undo it.
  written,
  /// On the disk, with everything before it, when `commit` returns.
  synced,
};

/// Rolls back unless committed. Never keep one across a co_await: the loop has a single connection. One that
/// is opened inside another becomes part of it and takes its durability.
class Transaction {
 public:
  explicit Transaction(Database& database, Durability durability = Durability::written);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Database& database_;
  bool nested_;
  bool synced_;
  bool committed_ = false;
};

}  // namespace engine::brain
