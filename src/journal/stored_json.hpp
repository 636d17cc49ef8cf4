#pragma once

// The brain's JSON formats. Every later release must read what these write: add members, never rename them.

#include "base/described_json.hpp"
#include "journal/context_view.hpp"
#include "journal/records.hpp"

namespace engine::journal {

/// Media with a digest is written without its bytes.
json::object to_stored(const Block& block);
Block block_from_stored(const json::value& stored);

json::object to_stored(const Record& record);
Record record_from_stored(const json::value& stored);

BOOST_DESCRIBE_STRUCT(ContextView, (),
                      (first_kept, summary, requests, files, attachments, attachments_turn, cleared_before,
                       clipped_before, clip_bytes, media_before, rejected_media, rejected_by, hidden_sources,
                       prefix_digest, rewritten_before))

inline std::string text_at(const json::object& stored, std::string_view key) {
  return std::string(string_at(stored, key));
}

}  // namespace engine::journal

namespace engine {

template <std::convertible_to<Block> Kind>
struct JsonCodec<Kind> {
  static json::object write(const Kind& block) { return journal::to_stored(Block(block)); }
  static Kind read(const json::value& stored) { return std::get<Kind>(journal::block_from_stored(stored)); }
};

template <>
struct JsonCodec<Block> {
  static json::object write(const Block& block) { return journal::to_stored(block); }
  static Block read(const json::value& stored) { return journal::block_from_stored(stored); }
};

}  // namespace engine
