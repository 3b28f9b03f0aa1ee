#include "http/server.h"

#include <atomic>
#include <list>
#include <thread>

#include "base/error.h"
#include "os/socket.h"

namespace slipway::http {
namespace {

constexpr size_t kMostConnections = 64;

void converse(os::Fd socket, const Service& service, const std::stop_token& stop) {
  Stream stream(std::move(socket));
  stream.start_server_tls(service.tls(), {10s, stop});
  const Strings groups = stream.peer_groups();
  const bool known = !groups.empty();
  while (auto request = read_request(stream, known ? 32 << 20 : 64 << 10, {known ? 120s : 10s, stop})) {
    request->peer_groups = groups;
    Response response = service.handle(*request);
    response.keep_alive = known;
    write_response(stream, response, {30s, stop});
    if (!known) return;
  }
}

struct Connection {
  std::atomic<bool> ended = false;
  std::jthread thread;
};

}  // namespace

void serve(const os::Fd& listener, const Service& service, const std::stop_token& stop) {
  std::list<Connection> connections;
  while (!stop.stop_requested()) {
    os::wait_readable({listener.get()}, {1min, stop});
    connections.remove_if([](const Connection& connection) { return connection.ended.load(); });
    os::Fd socket = connections.size() < kMostConnections ? os::accept_connection(listener) : os::Fd();
    if (!socket) {
      sleep_for(20ms, stop);
      continue;
    }
    Connection& connection = connections.emplace_back();
    connection.thread = std::jthread([&, own = std::move(socket)]() mutable {
      try {
        converse(std::move(own), service, stop);
      } catch (const std::exception&) {
        // The client went away, or spoke something else. Either way there is nobody to tell.
      }
      connection.ended = true;
    });
  }
}

}  // namespace slipway::http
