#include "replay/recording.hpp"

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/described_json.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace engine::replay {

BOOST_DESCRIBE_STRUCT(RecordedCall, (),
                      (id, name, input, malformed, approvals, hosts, fetches, outside, compare, notes_vary,
                       result))
BOOST_DESCRIBE_STRUCT(RecordedReply, (),
                      (steers, told, told_varies, text, tool_calls, stop_reason, sub_agents))
BOOST_DESCRIBE_STRUCT(RecordedSubAgent, (), (call_id, replies))
BOOST_DESCRIBE_STRUCT(RecordedRule, (), (effect, rule))
BOOST_DESCRIBE_STRUCT(RecordedTurn, (), (started_at, rules, request, replies, http_hooks, ending))
BOOST_DESCRIBE_STRUCT(RecordedFile, (), (path, type, executable, text, base64))
BOOST_DESCRIBE_STRUCT(RecordedConnectorTool, (),
                      (server, name, input_schema, declared_read_only, read_only, in_catalog))
BOOST_DESCRIBE_STRUCT(RecordedAgent, (), (name, model, prompt_digest))
BOOST_DESCRIBE_STRUCT(Recording, (),
                      (version, task_id, task_created_at, recorded_at, roots, turns, agents, tools, skills,
                       connector_tools, files, files_after))

namespace {

/// A call's input lies some levels deep.
constexpr std::size_t max_depth = max_json_depth + 32;

template <class T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;
template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

std::unexpected<Error> misfit(std::string_view path, std::string_view problem) {
  return fail(ErrorCode::validation_failed, fmt::format("`{}` {}", path, problem));
}

template <class T>
Result<> read_value(const json::value& given, const std::string& path, T& into);

/// People edit these files, so a misspelt member is an error: it would otherwise turn a check off.
template <DescribedStruct T>
Result<> read_members(const json::object& given, const std::string& path, T& into) {
  for (const json::key_value_pair& pair : given) {
    const std::string own_path =
        fmt::format("{}{}{}", path, path.empty() ? "" : ".", std::string_view(pair.key()));
    Result<> result = misfit(own_path, "is not a member that a recording has");
    for_each_member(into, [&](std::string_view name, auto& member) {
      if (name == pair.key()) {
        result = read_value(pair.value(), own_path, member);
      }
    });
    TRY(result);
  }
  return {};
}

template <class T>
Result<> read_value(const json::value& given, const std::string& path, T& into) {
  if constexpr (DescribedStruct<T>) {
    return given.is_object() ? read_members(given.get_object(), path, into)
                             : misfit(path, "must be an object");
  } else if constexpr (List<T>) {
    if (!given.is_array()) {
      return misfit(path, "must be a list");
    }
    for (const json::value& item : given.get_array()) {
      const std::string own_path = fmt::format("{}[{}]", path, into.size());
      TRY(read_value(item, own_path, into.emplace_back()));
    }
    return {};
  } else if constexpr (Optional<T>) {
    return read_value(given, path, into.emplace());
  } else if constexpr (DescribedEnum<T>) {
    const auto named = given.is_string() ? enum_named<T>(given.get_string()) : std::nullopt;
    into = named.value_or(into);
    return named ? Result<>() : misfit(path, "is not one of the values that it can have");
  } else {
    const auto value = json::try_value_to<T>(given);
    if (!value || given.kind() != json::value_from(into).kind()) {
      return misfit(path, "has the wrong type");
    }
    into = *value;
    return {};
  }
}

template <class T>
json::value compact(const T& value) {
  if constexpr (DescribedStruct<T>) {
    static const json::object defaults = members_as_json(T());
    json::object written;
    for_each_member(value, [&](std::string_view name, const auto& member) {
      if (json::value own = compact(member); own != defaults.at(name)) {
        written[name] = std::move(own);
      }
    });
    return written;
  } else if constexpr (List<T>) {
    json::array items;
    for (const auto& item : value) {
      items.push_back(compact(item));
    }
    return items;
  } else {
    return as_json(value);
  }
}

void print(std::string& out, const json::value& value, std::size_t depth) {
  const auto start_line = [&](std::size_t level) {
    out += '\n';
    out.append(2 * level, ' ');
  };
  if (const auto* members = value.if_object(); members != nullptr && !members->empty()) {
    for (const json::key_value_pair& member : *members) {
      out += &member == members->begin() ? '{' : ',';
      start_line(depth + 1);
      dump_string_to(out, member.key());
      out += ": ";
      print(out, member.value(), depth + 1);
    }
    start_line(depth);
    out += '}';
  } else if (const auto* items = value.if_array(); items != nullptr && !items->empty()) {
    for (const json::value& item : *items) {
      out += &item == items->begin() ? '[' : ',';
      start_line(depth + 1);
      print(out, item, depth + 1);
    }
    start_line(depth);
    out += ']';
  } else {
    dump_to(out, value);
  }
}

bool is_plain_path(const fs::path& path) {
  return path.is_absolute() && path.has_filename() && path.native() == path.lexically_normal().native() &&
         !path.native().contains('\0');
}

/// A replay creates these paths below its own folder, so none may lead out of it.
Result<> check_paths(const Recording& recording) {
  if (recording.roots.empty() || !std::ranges::all_of(recording.roots, is_plain_path)) {
    return misfit("roots", "must list absolute paths, without `..` or a final slash");
  }
  for (const auto* files : {&recording.files, &recording.files_after}) {
    for (const RecordedFile& file : *files) {
      const auto holds_it = [&](const std::string& root) { return is_within(file.path, root); };
      if (!is_plain_path(file.path) || std::ranges::none_of(recording.roots, holds_it)) {
        return fail(ErrorCode::validation_failed,
                    fmt::format("the file {} is not within `roots`", file.path));
      }
    }
  }
  return {};
}

/// A replay tells the calls of one reply apart by their ids.
Result<> check_calls(const std::vector<RecordedReply>& replies) {
  for (const RecordedReply& reply : replies) {
    for (const RecordedCall& call : reply.tool_calls) {
      if (call.id.empty() || std::ranges::count(reply.tool_calls, call.id, &RecordedCall::id) > 1) {
        return fail(ErrorCode::validation_failed,
                    fmt::format("a call of {} has no `id` of its own", call.name));
      }
    }
    for (const RecordedSubAgent& sub_agent : reply.sub_agents) {
      TRY(check_calls(sub_agent.replies));
    }
  }
  return {};
}

}  // namespace

std::string prompt_digest(std::string_view system_prompt) {
  // A checkout may have other line endings.
  std::string text(trim(system_prompt));
  std::erase(text, '\r');
  return to_hex(sha256(text).substr(0, 8));
}

Result<Recording> parse_recording(std::string_view text) {
  const json::value given = TRY(parse_json(text, max_depth));
  const auto version = integer_at(object_or_empty(given), "version");
  if (version > recording_version) {
    return fail(ErrorCode::validation_failed, "a newer release of the Engine wrote it");
  }
  if (version != recording_version) {
    return fail(ErrorCode::validation_failed, "it is not a file from `engine record`");
  }
  Recording recording;
  TRY(read_value(given, "", recording));
  if (recording.task_id.empty() || recording.turns.empty()) {
    return misfit(recording.task_id.empty() ? "task_id" : "turns", "must not be empty");
  }
  TRY(check_paths(recording));
  for (const RecordedTurn& turn : recording.turns) {
    TRY(check_calls(turn.replies));
  }
  return recording;
}

json::value to_json(const Recording& recording) {
  return compact(recording);
}

std::string to_text(const Recording& recording) {
  std::string text;
  print(text, to_json(recording), 0);
  return text + '\n';
}

}  // namespace engine::replay
