#include "encoder/setup/setup.hpp"

#include <fmt/format.h>

#include "encoder/model_file.hpp"
#include "encoder/setup/model_folder.hpp"
#include "net/url.hpp"

namespace engine::encoder {
namespace {

Result<> verify(const fs::path& folder) {
  return TRY(ModelFile::open(folder)).verify();
}

std::size_t bytes_to_download(const fs::path& downloads) {
  std::size_t bytes = 0;
  for (const Source& source : sources) {
    std::error_code missing;
    const std::size_t size = fs::file_size(downloads / source.name, missing);
    bytes += source.size - (missing ? 0 : std::min(size, source.size));
  }
  return bytes;
}

Async<Result<fs::path>> download_sources(net::HttpClient& http, const ModelFolder& folder,
                                         const SetupOptions& options) {
  const fs::path downloads = CO_TRY(folder.download_folder());
  CO_TRY(folder.check_room(bytes_to_download(downloads)));
  options.report(fmt::format("Downloading the encoder, {}, from {}.", repository,
                             net::Url::parse(options.hub.url).value_or(net::Url()).site()));
  for (const Source& source : sources) {
    CO_TRY(co_await download(http, options.hub, source, downloads, options.progress));
  }
  co_return downloads;
}

}  // namespace

Async<Result<bool>> set_up(net::HttpClient& http, SetupOptions options) {
  // A folder that is complete may be read-only, so it is not locked.
  if (verify(options.folder)) {
    co_return false;
  }
  const ModelFolder folder = CO_TRY(ModelFolder::lock(options.folder, [&] {
    options.report(fmt::format("Waiting for another setup of {}.", options.folder.string()));
  }));
  const Result<> found = verify(options.folder);
  if (found) {
    co_return false;
  }
  if (found.error().code != ErrorCode::not_found) {
    options.report(fmt::format("Replacing the encoder, because {}.", found.error().message));
  }
  if (!options.snapshot) {
    options.snapshot = CO_TRY(co_await download_sources(http, folder, options));
  }
  options.report("Checking and preparing the encoder.");
  CO_TRY(folder.install(*options.snapshot));
  co_return true;
}

}  // namespace engine::encoder
