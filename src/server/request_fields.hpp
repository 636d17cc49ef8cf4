#pragma once

// Readers for the fields that several routes share.

#include <functional>
#include <vector>

#include "base/fields.hpp"
#include "server/http.hpp"
#include "types/question.hpp"
#include "types/workspace.hpp"

namespace engine::server {

/// `Request::read_body` for a body that is an object: gives what `read` makes of its fields, or their first
/// problem.
template <class Read>
auto read_fields(const Request& request, Read read) {
  return request.read_body([read = std::move(read)](const json::value& body) {
    Fields fields(body);
    auto value = read(fields);
    return fields.result(std::move(value));
  });
}

/// Calls `read` for each object in the list `name`, until the first problem.
void for_each_item(Fields& parent, std::string_view name, const std::function<void(Fields&)>& read);

/// The most that a definition in a request may have, such as an agent or a schema. The event loop copies it.
inline constexpr std::size_t max_setting_bytes = 1U << 20U;
/// A schema or a server's entry is walked on the event loop too, which costs more for each value than byte.
inline constexpr std::size_t max_setting_values = 20'000;

/// Rejects the list `name` if it has more than `max_items`.
void check_count(Fields& fields, std::string_view name, std::size_t max_items);
/// Rejects those of the members that have more than `max_bytes` as JSON.
void check_sizes(Fields& fields, std::initializer_list<std::string_view> names, std::size_t max_bytes);
/// Rejects the member if it is made of more than `max_values` JSON values, counted at every depth.
void check_values(Fields& fields, std::string_view name, std::size_t max_values);

/// Reads the id of something that exists, such as a message.
std::optional<std::string> read_id(Fields& fields, std::string_view name);
std::string required_id(Fields& fields, std::string_view name);
std::string read_task_id(Fields& fields, std::string_view name = "task_id");
std::shared_ptr<const std::string> read_base64(Fields& source, std::string_view name);
/// Reads `roots` and `cwd`.
WorkspaceChoice read_workspace(Fields& fields);
/// Reads the list `name` of tools that the client runs. Each has its JSON Schema in the member `schema_name`.
json::array read_client_tools(Fields& fields, std::string_view name, std::string_view schema_name);
bool is_web_address(std::string_view url);

/// Reads how long an answer to a permission request lasts, and the edited input under the name `edit`.
void read_consent(Fields& fields, std::string_view edit, Answer& answer);

/// Reads a list of media blocks, as `media` of `POST /execute` has them.
std::vector<MediaBlock> read_media(Fields& request, std::string_view name);

/// The same with text blocks allowed too, as `content_blocks` of `POST /hitl/respond` has them.
std::vector<Block> read_content_blocks(Fields& request, std::string_view name);

/// Refuses a token's request if a block in the list `name` is more than text or inline media.
Result<> check_blocks(const Caller& caller, const json::value& body, std::string_view name);

}  // namespace engine::server
