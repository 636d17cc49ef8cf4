#pragma once

// Stems for languages other than English. A word gets one for each language that it may be in, so two forms
// of it have a stem in common even if neither text shows its language.

#include <set>
#include <string>

#include "memory/search/languages.hpp"

namespace engine::memory {

/// The languages by which a word is stemmed when it is stored. English words are left to the index.
LanguageSet languages_to_store(const Word& word, const TextLanguages& text);
/// The same for a query's word. An English question may ask for a word of any language.
LanguageSet languages_to_find(const Word& word, const TextLanguages& query);

/// Without accents. The word itself is among them, since stemmers also shorten some base forms.
std::set<std::string> stems_of(const Word& word, LanguageSet chosen, const TextLanguages& text);

/// A Korean word without its particle or verb ending.
std::string_view korean_stem(std::string_view word);

}  // namespace engine::memory
