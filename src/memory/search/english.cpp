#include "memory/search/english.hpp"

#include <cstring>

#include <fmt/format.h>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "memory/search/sorted_table.hpp"

namespace engine::memory {
namespace {

/// A sorted table.
constexpr std::string_view stop_words =
    "a about above after again against all am an and any are aren as at be because been before being"
    " below between both but by can could couldn d did didn do does doesn doing don down during each few"
    " for from further had has hasn have haven having he her here hers herself him himself his how i if in"
    " into is isn it its itself just ll m me more most my myself no nor not of off on once only or other"
    " our ours out over own please re s same she should shouldn so some such t than that the their theirs"
    " them themselves then there these they this those through to too under until up ve very was wasn we"
    " were weren what when where which while who whom whose why will with would wouldn you your yours ";

constexpr std::string_view irregular_forms =
    "| become became | begin began begun | break broke broken | bring brought | build built | buy bought "
    "| catch caught | choose chose chosen | come came | draw drew drawn | drink drank drunk "
    "| drive drove driven | eat ate eaten | fall fell fallen | feed fed | feel felt | fight fought "
    "| find found | fly flew flown | forget forgot forgotten | get got gotten | give gave given "
    "| go goes went gone | grow grew grown | hear heard | hide hid hidden | hold held | keep kept "
    "| know knew known | lead led | leave left | lend lent | lose lost | make made | mean meant "
    "| meet met | pay paid | ride rode ridden | run ran | say said | see saw seen | sell sold | send sent "
    "| shoot shot | sing sang sung | sit sat | sleep slept | speak spoke spoken | spend spent "
    "| stand stood | steal stole stolen | swim swam swum | take took taken | teach taught | tell told "
    "| think thought | throw threw thrown | understand understood | wake woke woken | wear wore worn "
    "| win won | write wrote written | child children | foot feet | man men | mouse mice | person people "
    "| tooth teeth | wife wives | woman women |";

}  // namespace

bool is_stop_word(std::string_view word) {
  return !word.empty() && first_entry_from(stop_words, word, " ") == word;
}

bool is_everyday_word(std::string_view word) {
  static const std::string_view table = embedded_file("data/common-words.txt");
  const auto is_listed = [](std::string_view form) {
    return !form.empty() && first_entry_from(table, form, " \n") == form;
  };
  return is_listed(word) || (word.ends_with('s') && is_listed(word.substr(0, word.size() - 1)));
}

std::vector<std::string_view> forms_of(std::string_view word) {
  // std::string_view::find would stop at every space.
  const std::string spaced = fmt::format(" {} ", word);
  const void* found = memmem(irregular_forms.data(), irregular_forms.size(), spaced.data(), spaced.size());
  if (found == nullptr) {
    return {word};
  }
  const auto position = static_cast<std::size_t>(static_cast<const char*>(found) - irregular_forms.data());
  const auto start = irregular_forms.rfind('|', position) + 1;
  return split(trim(irregular_forms.substr(start, irregular_forms.find('|', position) - start)), ' ');
}

}  // namespace engine::memory
