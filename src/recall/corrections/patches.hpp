#pragma once

// Reads the body of a PATCH, and gives the item as it is to be.

#include "memory/episodes.hpp"
#include "memory/fact.hpp"
#include "memory/people.hpp"

namespace engine::recall {

/// The members of `patch` that differ from those of `item`, which is as a client reads it.
Result<json::object> changes_in(json::value patch, const json::object& item);

// These refuse a member that is unknown, cannot be changed, or is null and cannot be.
Result<memory::Episode> patched(memory::Episode episode, const json::object& changes);
/// The result's `valid_until` is the end that it is given, as for a new fact.
Result<memory::Fact> patched(memory::Fact fact, const json::object& changes, Time now);
/// An alias that is new has no id.
Result<memory::Person> patched(memory::Person person, const json::object& changes);
Result<memory::Relationship> patched(memory::Relationship relationship, const json::object& changes);

struct FactWording {
  std::string content;
  std::string value;
};

/// The content states the value, so when only one of them is corrected the other must not keep the old one.
/// `wanted` is the patched fact. This reads all of the content, and is safe on any thread.
Result<FactWording> wording_in_step(const memory::Fact& before, const memory::Fact& wanted,
                                    const json::object& changes);

}  // namespace engine::recall
