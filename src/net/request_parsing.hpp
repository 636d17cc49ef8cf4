#pragma once

#include <cstddef>

#include <boost/beast/http/basic_parser.hpp>

namespace engine::net {

/// The fewest bytes that are worth giving to the parser. Beast fails an assertion if it is twice given less
/// than a last chunk, and the rest of a chunked body is never shorter than that.
inline std::size_t min_bytes_for(const boost::beast::http::basic_parser<true>& parser) {
  constexpr std::size_t last_chunk_bytes = sizeof "0\r\n\r\n" - 1;
  return parser.is_header_done() && parser.chunked() ? last_chunk_bytes : 1;
}

}  // namespace engine::net
