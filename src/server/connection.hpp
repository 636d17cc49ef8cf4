#pragma once

#include <boost/asio/ip/tcp.hpp>

#include "server/http_server.hpp"

namespace engine::server {

/// Answers one client's HTTP/1.1 requests until it leaves, breaks the protocol or stalls.
Async<> serve_connection(boost::asio::ip::tcp::socket socket, Router& router, OpenRequests& open_requests);

/// Answers 503 without reading the request, and without waiting.
void refuse_connection(boost::asio::ip::tcp::socket& socket, std::size_t max_connections);

}  // namespace engine::server
