#include "adapters/http/server.h"

#include <algorithm>
#include <atomic>
#include <list>
#include <thread>

#include "adapters/os/socket.h"
#include "base/error.h"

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

// A socket that is closed with input unread is reset, and the client may then never see the answer.
void turn_away(Stream& stream, Response response, const std::stop_token& stop) {
  response.keep_alive = false;
  const Deadline deadline(2s, stop);
  write_response(stream, response, deadline);
  for (std::string rest; !deadline.passed() && stream.read_into(rest, deadline);) rest.clear();
}

void converse(os::Fd socket, const PublicService& service, bool is_excess, const std::stop_token& stop) {
  Stream stream(std::move(socket));
  if (const auto tls = service.tls()) stream.start_server_tls(*tls, {is_excess ? 2s : service.limits.request, stop});
  try {
    if (is_excess)
      throw Refusal(503, fmt::format("the server takes at most {} connections at once", service.connections));
    while (const auto request = read_request(stream, service.limits, stop)) {
      Response response = service.handle(*request);
      response.keep_alive = request->keep_alive && request->method != "HEAD";
      write_response(stream, response, {30s, stop});
      if (!response.keep_alive) return;
    }
  } catch (const Refusal& refusal) {
    turn_away(stream, service.refuse(refusal), stop);
  }
}

struct Connection {
  bool is_excess = false;
  std::atomic<bool> ended = false;
  std::jthread thread;
};

// Beyond `most`, up to `excess` more are taken so that they can be told so. Any others wait in the kernel's queue.
void accept_all(const os::Fd& listener, size_t most, size_t excess, const std::function<void(os::Fd, bool)>& talk,
                const std::stop_token& stop) {
  std::list<Connection> connections;
  while (!stop.stop_requested()) {
    os::wait_readable({listener.get()}, {1min, stop});
    connections.remove_if([](const Connection& connection) { return connection.ended.load(); });
    os::Fd socket = connections.size() < most + excess ? os::accept_connection(listener) : os::Fd();
    if (!socket) {
      sleep_for(20ms, stop);
      continue;
    }
    const size_t served = std::ranges::count(connections, false, &Connection::is_excess);
    Connection& connection = connections.emplace_back();
    connection.is_excess = served >= most;
    connection.thread = std::jthread([&, own = std::move(socket)]() mutable {
      try {
        talk(std::move(own), connection.is_excess);
      } catch (const std::exception&) {
        // The client went away, or spoke something else. Either way there is nobody to tell.
      }
      connection.ended = true;
    });
  }
}

}  // namespace

void serve(const os::Fd& listener, const Service& service, const std::stop_token& stop) {
  accept_all(
      listener, kMostConnections, 0, [&](os::Fd socket, bool) { converse(std::move(socket), service, stop); }, stop);
}

void serve(const os::Fd& listener, const PublicService& service, const std::stop_token& stop) {
  accept_all(
      listener, service.connections, kMostConnections,
      [&](os::Fd socket, bool is_excess) { converse(std::move(socket), service, is_excess, stop); }, stop);
}

}  // namespace slipway::http
