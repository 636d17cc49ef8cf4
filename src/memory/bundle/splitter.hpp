#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace engine::memory {

/// One member of a JSON object or, if that member is a list, one of its elements.
struct BundlePiece {
  std::string member;
  std::optional<std::size_t> index;
  json::value value;
};

/// Cuts a JSON object of any size into pieces as it arrives, holding no more than one of them.
class BundleSplitter {
 public:
  static constexpr std::size_t max_piece_bytes = std::size_t{32} << 20;

  BundleSplitter();
  ~BundleSplitter();

  /// Returns the pieces that these bytes complete. Pass "" at the end. Do not go on after a failure.
  Result<std::vector<BundlePiece>> feed(std::string_view bytes);

 private:
  class Handler;

  std::unique_ptr<json::basic_parser<Handler>> parser_;
  /// Bytes that cannot be parsed until more arrive, such as half of an escape.
  std::string held_;
  bool has_begun_ = false;
  /// Whether anything but white space has arrived.
  bool has_content_ = false;
  std::size_t line_ = 1;
  std::size_t bytes_since_piece_ = 0;
};

}  // namespace engine::memory
