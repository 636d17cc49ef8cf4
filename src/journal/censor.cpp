#include "journal/censor.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "base/overloaded.hpp"
#include "base/regex.hpp"
#include "journal/described_events.hpp"

namespace engine::journal {
namespace {

/// Sorts the cuts, and joins those that overlap.
std::vector<Cut> merged_cuts(std::vector<Cut> cuts) {
  std::ranges::sort(cuts, {}, &Cut::begin);
  std::vector<Cut> result;
  for (const Cut& cut : cuts) {
    if (!result.empty() && cut.begin <= result.back().end) {
      result.back().end = std::max(result.back().end, cut.end);
    } else {
      result.push_back(cut);
    }
  }
  return result;
}

/// Whether `name` looks like a parameter ("path", "old_text", "maxResults") and not a code or a person's
/// name.
bool is_plain_name(std::string_view name) {
  const auto is_plain = [](unsigned char byte) {
    return std::isalpha(byte) != 0 || byte == '_' || byte == '-';
  };
  const std::string_view stem =
      name.substr(0, name.size() - (name.find_first_of("0123456789") + 1 == name.size() ? 1 : 0));
  return !stem.empty() && std::isupper(static_cast<unsigned char>(stem.front())) == 0 &&
         std::ranges::all_of(stem, is_plain);
}

void censor_object(json::object& object, const Cutter& cutter, bool keeps_plain_names) {
  json::object kept;
  for (auto& member : object) {
    const std::string name = keeps_plain_names && is_plain_name(member.key())
                                 ? std::string(member.key())
                                 : censored(member.key(), cutter);
    // Members whose names are cut alike are numbered, so that none is lost.
    std::string free_name = name;
    for (int number = 2; kept.contains(free_name); ++number) {
      free_name = fmt::format("{} {}", name, number);
    }
    censor_value(kept[free_name] = std::move(member.value()), cutter);
  }
  object = std::move(kept);
}

/// Whether a string or a number in the start of a JSON text has something to cut.
bool has_cuts(std::string_view start, const Cutter& cutter) {
  static const RE2 token(R"re(("(?:[^"\\]|\\.)*)"?|(-?[0-9][0-9.eE+-]*))re");
  auto rest = for_re2(start);
  std::string text;
  std::string number;
  while (RE2::FindAndConsume(&rest, token, &text, &number)) {
    const auto decoded = parse_json(text + '"');
    if (!cutter(decoded ? std::string_view(decoded->as_string()) : number).empty()) {
      return true;
    }
  }
  return false;
}

void mark_changed(json::object& block) {
  block.erase("opaque");
  if (string_at(block, "type") == "call") {
    block["defect"] = "part of this call's input was forgotten";
  }
}

}  // namespace

std::vector<Cut> cut_all(std::string_view text) {
  return text.empty() ? std::vector<Cut>() : std::vector<Cut>{{0, text.size()}};
}

std::string censored(std::string_view text, const Cutter& cutter) {
  std::string kept;
  std::size_t position = 0;
  for (const Cut& cut : merged_cuts(cutter(text))) {
    kept.append(text.substr(position, cut.begin - position)).append(erased_text);
    position = cut.end;
  }
  return kept.append(text.substr(position));
}

void censor_value(json::value& value, const Cutter& cutter) {
  if (const auto* text = value.if_string()) {
    value = censored(*text, cutter);
  } else if (value.is_number() && !cutter(dump(value)).empty()) {
    value = erased_text;
  } else if (auto* list = value.if_array()) {
    std::ranges::for_each(*list, [&](json::value& item) { censor_value(item, cutter); });
  } else if (auto* object = value.if_object()) {
    censor_object(*object, cutter, /*keeps_plain_names=*/false);
  }
}

void censor_input(json::value& input, const Cutter& cutter) {
  if (auto* object = input.if_object()) {
    censor_object(*object, cutter, /*keeps_plain_names=*/true);
  } else {
    censor_value(input, cutter);
  }
}

void censor_deltas(const std::vector<std::string*>& deltas, const Cutter& cutter) {
  std::string whole;
  for (const std::string* delta : deltas) {
    whole += *delta;
  }
  const std::vector<Cut> cuts = merged_cuts(cutter(whole));
  auto cut = cuts.begin();
  std::size_t position = 0;
  for (std::string* delta : deltas) {
    std::string kept;
    for (const std::size_t end = position + delta->size(); position < end; ++position) {
      cut += cut != cuts.end() && cut->end <= position ? 1 : 0;
      if (cut == cuts.end() || position < cut->begin) {
        kept += whole[position];
      } else if (position == cut->begin) {
        kept += erased_text;
      }
    }
    *delta = kept;
  }
}

void censor_input_deltas(const std::vector<std::string*>& deltas, const Cutter& cutter) {
  std::string whole;
  for (const std::string* delta : deltas) {
    whole += *delta;
  }
  std::string remainder;
  if (const auto input = parse_json(whole)) {
    json::value kept = *input;
    censor_input(kept, cutter);
    if (kept == *input) {
      return;
    }
    remainder = dump(kept);
  } else if (!has_cuts(whole, cutter)) {
    return;
  }
  for (std::string* delta : deltas) {
    *delta = std::exchange(remainder, {});
  }
}

void censor_event(Event& event, const Cutter& cutter) {
  const bool is_of_request = std::holds_alternative<event::RequestRaised>(event) ||
                             std::holds_alternative<event::RequestResolved>(event);
  event::for_each_user_text(event,
                            Overloaded{
                                [&](std::string& text, Mask /*mask*/) {
                                  // Clients depend on an exact "yes" or "no", which reveals nothing about the
                                  // subject.
                                  if (!is_of_request || (text != "yes" && text != "no")) {
                                    text = censored(text, cutter);
                                  }
                                },
                                [&](json::object& members, Mask /*mask*/) {
                                  censor_object(members, cutter, /*keeps_plain_names=*/true);
                                },
                                [&](json::value& value, Mask /*mask*/) { censor_value(value, cutter); },
                            });
}

void censor_block(json::object& block, const Cutter& cutter) {
  const json::object before = block;
  for (const std::string_view name : {"text", "input", "error", "url", "diff"}) {
    if (json::value* member = block.if_contains(name)) {
      (name == "input" ? censor_input : censor_value)(*member, cutter);
    }
  }
  if (block != before) {
    mark_changed(block);
  }
}

void erase_block(json::object& block) {
  if (string_at(block, "type") == "call") {
    block["input"] = json::object();
  } else {
    censor_block(block, cut_all);
    block["media"] = json::array();
  }
  mark_changed(block);
}

}  // namespace engine::journal
