#include <cstdlib>
#include <map>
#include <random>

#include <fmt/format.h>

#include "targets.hpp"

namespace engine::fuzz {
namespace {

using Target = void (*)(std::string_view);

Target chosen_target() {
  const std::map<std::string_view, Target> targets{{"sse", sse},
                                                   {"decoders", decoders},
                                                   {"policy", policy},
                                                   {"schema", schema},
                                                   {"mcp", mcp_messages},
                                                   {"query", query},
                                                   {"redaction", redaction},
                                                   {"import", import_bundle},
                                                   {"rules", rules},
                                                   {"hooks", hook_texts},
                                                   {"front_matter", front_matter},
                                                   {"chat", chat_posts},
                                                   {"proxy", proxied_request},
                                                   {"documents", document},
                                                   {"files", other_files},
                                                   {"live", live_output}};
  const char* name = std::getenv("FUZZ_PARSER");
  require(name != nullptr && targets.contains(name), "FUZZ_PARSER names a folder of tests/fuzz/corpus");
  return targets.at(name);
}

}  // namespace

void require(bool is_kept, std::string_view promise) {
  if (!is_kept) {
    fmt::print(stderr, "Not true: {}\n", promise);
    std::abort();
  }
}

std::vector<std::string_view> in_parts(std::string_view input) {
  std::minstd_rand chance(std::hash<std::string_view>()(input));
  const std::size_t longest = 1 + (chance() % 40);
  std::vector<std::string_view> parts;
  while (!input.empty()) {
    parts.push_back(input.substr(0, 1 + (chance() % longest)));
    input.remove_prefix(parts.back().size());
  }
  return parts;
}

}  // namespace engine::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  static const auto target = engine::fuzz::chosen_target();
  target({bytes, size});
  return 0;
}
