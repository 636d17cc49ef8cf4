#pragma once

// Each target gives any bytes to one parser. A crash, an exception or a broken promise is a finding.

#include <string_view>
#include <vector>

namespace engine::fuzz {

void sse(std::string_view input);
void decoders(std::string_view input);
void policy(std::string_view input);
void schema(std::string_view input);
void mcp_messages(std::string_view input);
void query(std::string_view input);
void redaction(std::string_view input);
void import_bundle(std::string_view input);
void rules(std::string_view input);
void hook_texts(std::string_view input);
void front_matter(std::string_view input);
void chat_posts(std::string_view input);
void proxied_request(std::string_view input);
void document(std::string_view input);
void other_files(std::string_view input);
void live_output(std::string_view input);

void require(bool is_kept, std::string_view promise);
/// Cuts at places that depend only on the input, so that a finding repeats.
std::vector<std::string_view> in_parts(std::string_view input);

}  // namespace engine::fuzz
