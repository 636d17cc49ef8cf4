// engine-document OPERATION OPTIONS PATH: prints a document's text. The Engine runs it in the sandbox.
//
// OPTIONS is a JSON object, and an empty PATH means standard input. The output is a series of fields, each of
// which is its size, a line break and its bytes.
//
// - `pages` prints a label and a text for each page.
// - `excerpt` prints the members of an Excerpt (documents.hpp), with three fields for each picture.
//
// A failure exits with 1, and standard error has a reason such as `unreadable`, a colon and an explanation.

#include <algorithm>
#include <new>

#include <boost/json.hpp>
#include <sys/resource.h>
#include <unistd.h>

#include "documents/extractor/excerpt.hpp"
#include "documents/extractor/formats.hpp"
#include "documents/extractor/strings.hpp"
#include "sandbox/helper/system.hpp"
#include "sandbox/helper/target_file.hpp"

namespace engine::documents::extractor {
namespace {

namespace helper = sandbox::helper;

constexpr rlim_t max_memory_bytes = rlim_t{1} << 30U;

class Options {
 public:
  explicit Options(std::string_view text) : options_(boost::json::parse(text).as_object()) {}

  std::string text(std::string_view name) {
    const boost::json::string* value = options_[name].if_string();
    return std::string(value != nullptr ? trimmed(*value) : "");
  }
  bool flag(std::string_view name) { return options_[name] == true; }
  /// Zero counts as absent.
  std::size_t count(std::string_view name, std::size_t otherwise) {
    const double value = options_[name].is_number() ? options_[name].to_number<double>() : 0;
    return value >= 1 ? static_cast<std::size_t>(std::min(value, 1e15)) : otherwise;
  }

 private:
  boost::json::object options_;
};

void print(std::string_view field) {
  helper::write_to(STDOUT_FILENO, std::to_string(field.size()) + "\n" + std::string(field));
}

void print(std::size_t number) {
  print(std::to_string(number));
}

void print_excerpt(Document document, Options& options) {
  if (const std::string query = options.text("query"); !query.empty()) {
    keep_matches(document, query);
  }
  Window window{options.count("offset", 1), options.count("limit", SIZE_MAX), options.count("max_bytes", 1)};
  Excerpt excerpt = cut_excerpt(document, window);
  if (excerpt.next_offset > 0 && options.count("preview_bytes", 0) > 0) {
    window.max_bytes = options.count("preview_bytes", 0);
    excerpt = cut_excerpt(document, window);
  }
  print(document.summary);
  print(excerpt.text);
  print(excerpt.next_offset);
  print(document.page_count);
  print(document.has_unshown_pictures ? 1U : 0U);
  for (const Picture& picture : document.pictures) {
    print(picture.media_type);
    print(picture.is_base64 ? 1U : 0U);
    print(picture.data);
  }
}

void limit_memory() {
  const rlimit limit{max_memory_bytes, max_memory_bytes};
  setrlimit(RLIMIT_DATA, &limit);
  std::set_new_handler(
      [] { helper::die("too_large: the document needs more than 1 GiB of memory to read"); });
}

void run(std::string_view operation, Options options, const std::string& path) {
  limit_memory();
  if (!path.empty()) {
    const helper::TargetFile file(path, helper::TargetFile::Absent::refuse);
    helper::require(dup2(file.open_to_read(), STDIN_FILENO) >= 0, "open " + path);
  }
  const Selection selection{.pages = options.text("pages"),
                            .sheet = options.text("sheet"),
                            .cells = options.text("cells"),
                            .wants_pictures = options.flag("image")};
  Document document = read_document(path, options.text("media_type"), selection);
  if (operation == "excerpt") {
    print_excerpt(std::move(document), options);
    return;
  }
  for (const Page& page : document.pages) {
    print(page.label);
    print(page.text);
  }
}

}  // namespace
}  // namespace engine::documents::extractor

int main(int count, char** arguments) {
  namespace extractor = engine::documents::extractor;
  if (count != 4) {
    engine::sandbox::helper::die("engine-document is for the Engine to run", 2);
  }
  extractor::run(arguments[1], extractor::Options(arguments[2]), arguments[3]);
}
