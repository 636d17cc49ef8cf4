#include "net/base_url.hpp"

#include <boost/url/url.hpp>
#include <boost/url/url_view.hpp>

namespace engine::net {

std::string path_of_url(std::string_view base) {
  std::string path(boost::urls::url_view(base).encoded_path());
  path.erase(path.find_last_not_of('/') + 1);
  return path;
}

std::string join_url(std::string_view base, std::string_view path, std::string_view query) {
  const std::string start = path_of_url(base);
  std::string_view shared = path;
  while (!start.ends_with(shared)) {
    shared = shared.substr(0, shared.rfind('/'));
  }
  boost::urls::url url(base);
  url.remove_fragment();
  url.set_encoded_path(start + std::string(path.substr(shared.size())));
  if (!query.empty()) {
    const std::string given(url.encoded_query());
    url.set_encoded_query(given + (given.empty() ? "" : "&") + std::string(query));
  }
  return {url.data(), url.size()};
}

}  // namespace engine::net
