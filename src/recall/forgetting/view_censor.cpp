#include "recall/forgetting/view_censor.hpp"

#include <algorithm>

#include "agent/context/shown_history.hpp"
#include "base/text.hpp"
#include "journal/stored_json.hpp"
#include "recall/forgetting/shortened_copies.hpp"

namespace engine::recall {
namespace {

std::string_view without_attachment_lines(std::string_view copy) {
  for (std::size_t line = copy.rfind('\n');
       line != std::string_view::npos && copy.substr(line).starts_with("\n[attached: ");
       line = copy.rfind('\n')) {
    copy = copy.substr(0, line);
  }
  return copy;
}

std::string text_in(const json::array& blocks) {
  std::string text;
  for (const json::value& block : blocks) {
    if (block.at("type") == "text") {
      text.append(text.empty() ? "" : "\n\n").append(block.at("text").as_string());
    }
  }
  return text;
}

/// The digest of its bytes, or else its address.
std::string media_name(const json::value& media) {
  const json::object& block = media.as_object();
  return journal::text_at(block, block.contains("digest") ? "digest" : "url");
}

void remove_items(json::object& object, std::string_view list_name, const auto& test) {
  if (json::value* member = object.if_contains(list_name)) {
    json::array& list = member->as_array();
    list.erase(std::remove_if(list.begin(), list.end(), test), list.end());
  }
}

}  // namespace

void ViewCensor::add_cut_request(const json::array& before, const json::array& after) {
  cut_requests_.emplace(text_in(before), text_in(after));
}

bool ViewCensor::is_erased_attachment(std::string_view id) const {
  return std::ranges::any_of(
      erased_media_, [&](const std::string& digest) { return agent::id_of({.digest = digest}) == id; });
}

/// A summary covers many turns, so it counts as a later reply whatever turn it was written in.
void ViewCensor::censor(json::object& view, std::int64_t first_cut_source, const Exposure& exposure) const {
  const Exposure later{.has_seen = true, .supplied = exposure.supplied};
  const json::value summary = view.at("summary");
  journal::censor_value(view.at("summary"), cutter_for(target_, later, Author::model));
  if (view.at("summary") == summary && first_cut_source < view.at("first_kept").as_int64()) {
    // It may tell the target in other words. The next model call summarises what is left anew.
    view.at("first_kept") = 0;
    view.at("summary") = "";
    view.at("requests") = view.at("files") = json::array();
    view.erase("attachments");
    view.erase("attachments_turn");
  }
  drop_erased_media(view);
  journal::censor_value(view.at("files"), cutter_for(target_, later, Author::model));
  for (json::value& request : view.at("requests").as_array()) {
    request = what_is_left_of(request.as_string());
  }
}

/// For a view's copy of a user's message, which may lack its middle and ends with a list of attachments.
std::string ViewCensor::what_is_left_of(std::string_view copy) const {
  const std::string_view text = without_attachment_lines(copy);
  const auto is_original = [&](const auto& texts) { return is_copy_of(text, texts.first); };
  const auto found = std::ranges::find_if(cut_requests_, is_original);
  if (found == cut_requests_.end()) {
    return std::string(copy);
  }
  const auto& [original, left] = *found;
  return (text == original ? left : agent::with_middle_cut(left, text.size(), trim(left_out_middle))) +
         std::string(copy.substr(text.size()));
}

void ViewCensor::add_media(const json::array& blocks, bool is_erased) {
  for (const json::value& block : blocks) {
    if (block.at("type") != "media") {
      continue;
    }
    if (is_erased) {
      erased_media_.insert(media_name(block));
    } else {
      erased_media_.erase(media_name(block));
    }
  }
}

/// A view carries a request's attachments past a compaction, and names the media that a provider rejected.
void ViewCensor::drop_erased_media(json::object& view) const {
  remove_items(view, "attachments",
               [&](const json::value& media) { return erased_media_.contains(media_name(media)); });
  remove_items(view, "rejected_media", [&](const json::value& entry) {
    const std::string_view identity = entry.as_string();
    return erased_media_.contains(std::string(identity.substr(identity.find(' ') + 1)));
  });
}

}  // namespace engine::recall
