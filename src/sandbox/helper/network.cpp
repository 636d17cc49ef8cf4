#include "sandbox/helper/network.hpp"

#include <linux/nsfs.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sandbox/helper/plan.hpp"
#include "sandbox/helper/system.hpp"

namespace engine::sandbox::helper {

void open_proxy(std::vector<std::string>& environment) {
  // Any free port will do. Commands that share a network each get their own, which tells the Engine who is
  // asking.
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* name = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  require(listener >= 0 && bind(listener, name, size) == 0 && listen(listener, SOMAXCONN) == 0 &&
              getsockname(listener, name, &size) == 0 && send_descriptor(proxy_descriptor, listener),
          "open the proxy's socket");
  close(listener);
  close(proxy_descriptor);
  const std::string value = "=http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  for (const char* variable : {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"}) {
    environment.push_back(variable + value);
  }
}

void join_network_of(int socket) {
  // Both are closed on exec.
  const int network = ioctl(socket, SIOCGSKNS);
  const int owner = network < 0 ? -1 : ioctl(network, NS_GET_USERNS);
  require(owner >= 0 && setns(owner, CLONE_NEWUSER) == 0 && setns(network, CLONE_NEWNET) == 0,
          "join the network of the task's jobs");
  close(socket);
}

}  // namespace engine::sandbox::helper
