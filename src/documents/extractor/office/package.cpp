#include "documents/extractor/office/package.hpp"

#include <filesystem>
#include <memory>

#include <fmt/format.h>
#include <zip.h>

#include "documents/extractor/strings.hpp"

namespace engine::documents::extractor {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t max_unpacked_bytes = std::uint64_t{256} << 20U;
/// Real XML packs to about a tenth. Small parts are not judged by their ratio.
constexpr std::uint64_t max_ratio = 200;
constexpr std::uint64_t small_part_bytes = std::uint64_t{8} << 20U;

[[noreturn]] void refuse_broken(std::string_view cause) {
  refuse("unreadable", fmt::format("the document is broken or cut short: {}", cause));
}

}  // namespace

Relationships::Relationships(const Element& list, const std::string& part) {
  const fs::path folder = fs::path("/" + part).parent_path();
  for (const Element& link : list.children) {
    std::string target(link.attribute("Target"));
    if (link.attribute("TargetMode") != "External") {
      target = (folder / target).lexically_normal().relative_path();
    }
    const std::string_view type = link.attribute("Type");
    by_type_.emplace(type.substr(type.rfind('/') + 1), target);
    targets_.emplace(link.attribute("Id"), std::move(target));
  }
}

std::string Relationships::target(std::string_view id) const {
  const auto found = targets_.find(id);
  return found == targets_.end() ? "" : found->second;
}

std::vector<std::string> Relationships::all_of_type(std::string_view type) const {
  std::vector<std::string> targets;
  for (auto [link, end] = by_type_.equal_range(type); link != end; ++link) {
    targets.push_back(link->second);
  }
  return targets;
}

std::string Relationships::of_type(std::string_view type) const {
  const auto found = by_type_.find(type);
  return found == by_type_.end() ? "" : found->second;
}

Package::Package(std::string_view bytes) {
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error);
  archive_ = source != nullptr ? zip_open_from_source(source, ZIP_RDONLY, &error) : nullptr;
  if (archive_ == nullptr) {
    zip_source_free(source);
    refuse_broken(zip_error_strerror(&error));
  }
}

Package::~Package() {
  zip_discard(archive_);
}

bool Package::has(const std::string& part) const {
  return zip_name_locate(archive_, part.c_str(), 0) >= 0 ||
         zip_name_locate(archive_, part.c_str(), ZIP_FL_NOCASE) >= 0;
}

void Package::for_each(const std::string& part, const std::vector<std::string_view>& names,
                       const ElementVisitor& visit) {
  if (part.empty()) {
    return;
  }
  zip_stat_t facts;
  if (zip_stat(archive_, part.c_str(), 0, &facts) != 0 &&
      zip_stat(archive_, part.c_str(), ZIP_FL_NOCASE, &facts) != 0) {
    refuse_broken(part + " is missing");
  }
  if (facts.encryption_method != ZIP_EM_NONE) {
    refuse("unsupported_type", "the document is encrypted, and needs a password. Save a copy without one");
  }
  if (facts.size > max_unpacked_bytes - unpacked_bytes_) {
    refuse("too_large", "the document unpacks to more than 256 MiB");
  }
  if (facts.size > small_part_bytes && facts.size / max_ratio > facts.comp_size) {
    refuse("too_large", fmt::format("the document unpacks to more than {} times its size", max_ratio));
  }
  unpacked_bytes_ += facts.size;
  zip_file_t* file = zip_fopen_index(archive_, facts.index, 0);
  if (file == nullptr) {
    refuse_broken(zip_strerror(archive_));
  }
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> owner(file, zip_fclose);
  std::string buffer(1U << 16U, '\0');
  std::uint64_t total = 0;
  const auto read = [&] {
    const zip_int64_t count = zip_fread(file, buffer.data(), buffer.size());
    if (count < 0) {
      refuse_broken(zip_file_strerror(file));
    }
    total += static_cast<std::uint64_t>(count);
    if (total > facts.size) {
      refuse_broken(part + " is larger than the archive says");
    }
    return std::string_view(buffer.data(), static_cast<std::size_t>(count));
  };
  parse_xml(part, read, names, visit);
}

Element Package::root_of(const std::string& part) {
  Element root;
  for_each(part, {}, [&](Element& element) { root = std::move(element); });
  return root;
}

Relationships Package::relationships_of(const std::string& part) {
  const fs::path path(part);
  const std::string list = path.parent_path() / "_rels" / (path.filename().native() + ".rels");
  return {root_of(has(list) ? list : ""), part};
}

Document read_office_file(std::string_view bytes, const Selection& selection) {
  Package package(bytes);
  const std::string part = package.relationships_of("").of_type("officeDocument");
  if (part.ends_with(".xml") && part.starts_with("word/")) {
    return read_word(package, part, selection);
  }
  if (part.ends_with(".xml") && part.starts_with("xl/")) {
    return read_workbook(package, part, selection);
  }
  if (part.ends_with(".xml") && part.starts_with("ppt/")) {
    return read_slides(package, part, selection);
  }
  if (!part.empty() || package.has("content.xml")) {
    refuse("unsupported_type",
           "the file is in a format such as OpenDocument or .xlsb. Save it as .docx, .xlsx, .pptx or PDF");
  }
  refuse("binary_file", "the file is a zip archive, and not a Word, Excel or PowerPoint document");
}

}  // namespace engine::documents::extractor
