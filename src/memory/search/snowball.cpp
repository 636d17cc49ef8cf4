#include "memory/search/snowball.hpp"

#include <map>
#include <memory>
#include <new>
#include <stdexcept>

#include <dlfcn.h>
#include <libstemmer.h>

namespace engine::memory {
namespace {

void* checked(void* loaded) {
  if (loaded == nullptr) {
    throw std::runtime_error("cannot load libstemmer: install the package libstemmer0d");
  }
  return loaded;
}

template <class Function>
Function* function_in(void* library, const char* name) {
  return reinterpret_cast<Function*>(checked(dlsym(library, name)));
}

/// The library is loaded on first use. Its tables hold 10,000 pointers, so linking it in any way would add
/// their relocation to every start, and 330 KB to every process.
struct Library {
  void* handle = checked(dlopen("libstemmer.so.0d", RTLD_NOW));
  decltype(&sb_stemmer_new) create = function_in<decltype(sb_stemmer_new)>(handle, "sb_stemmer_new");
  decltype(&sb_stemmer_delete) destroy =
      function_in<decltype(sb_stemmer_delete)>(handle, "sb_stemmer_delete");
  decltype(&sb_stemmer_stem) stem = function_in<decltype(sb_stemmer_stem)>(handle, "sb_stemmer_stem");
  decltype(&sb_stemmer_length) length = function_in<decltype(sb_stemmer_length)>(handle, "sb_stemmer_length");
};

using Stemmer = std::unique_ptr<sb_stemmer, decltype(&sb_stemmer_delete)>;

}  // namespace

std::string snowball_stem(const char* algorithm, std::string_view word) {
  static const Library library;
  // A stemmer holds the word that it works on, so threads cannot share one.
  thread_local std::map<std::string_view, Stemmer> stemmers;
  auto found = stemmers.find(algorithm);
  if (found == stemmers.end()) {
    Stemmer stemmer(library.create(algorithm, "UTF_8"), library.destroy);
    if (!stemmer) {
      throw std::runtime_error(std::string("libstemmer has no algorithm named ") + algorithm);
    }
    found = stemmers.emplace(algorithm, std::move(stemmer)).first;
  }
  const sb_symbol* stem = library.stem(found->second.get(), reinterpret_cast<const sb_symbol*>(word.data()),
                                       static_cast<int>(word.size()));
  if (stem == nullptr) {
    throw std::bad_alloc();
  }
  return {stem, stem + library.length(found->second.get())};
}

}  // namespace engine::memory
