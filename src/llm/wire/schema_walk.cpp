#include "llm/wire/schema_walk.hpp"

#include <queue>
#include <set>

#include <boost/url/pct_string_view.hpp>

namespace engine::llm {

const json::value* target_of(const json::object& schema, const json::value& root) {
  const std::string_view reference = string_at(schema, "$ref");
  if (!reference.starts_with('#')) {
    return nullptr;
  }
  const auto pointer = boost::urls::make_pct_string_view(reference.substr(1));
  json::error_code missing;
  return pointer ? root.find_pointer(pointer->decode(), missing) : nullptr;
}

std::vector<const json::object*> parts_of(const std::vector<const json::value*>& schemas,
                                          const json::value& root) {
  std::vector<const json::object*> parts;
  std::queue<const json::value*> waiting;
  std::set<const json::value*> seen{nullptr};
  const auto follow = [&](const json::value* part) {
    if (seen.insert(part).second) {
      waiting.push(part);
    }
  };
  std::ranges::for_each(schemas, follow);
  for (; !waiting.empty(); waiting.pop()) {
    const json::object& part = object_or_empty(*waiting.front());
    parts.push_back(&part);
    follow(target_of(part, root));
    for (const std::string_view combinator : combinators) {
      for (const json::value& branch : array_at(part, combinator)) {
        follow(&branch);
      }
    }
  }
  return parts;
}

}  // namespace engine::llm
