// Bytes as a response, and as a tenant's request to the server's handlers. Nothing carries out the orders that it
// takes.
#include <sys/socket.h>

#include "adapters/http/url.h"
#include "frontends/server/call.h"
#include "harness.h"

namespace slipway::fuzz {
namespace {

using namespace server;

// No more than a socket takes at once.
constexpr size_t kLongestInput = 32 << 10;

struct Server {
  Server() {
    create_project(*documents, "red");
    token = create_token(*documents, "red", Rank::admin, "fuzz", 1h).text;
  }

  os::TempDir folder;
  store::Location root{folder.path()};
  Config config =
      load_config(spec::Source{"", "/", "{apiVersion: slipway/v1, kind: Server, tenants: {localProvider: true}}"});
  std::unique_ptr<store::Documents> documents = store::open_documents(root);
  Fleet fleet{root, *documents};
  Runner runner{root, *documents, fleet, 1};
  server::Gate gate{config, *documents, std::nullopt};
  Service service{config, root, *documents, fleet, runner, {}, [] { return Strings(); }};
  Secret token;
};

http::Stream stream_of(const std::string& input) {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), "make a socket pair");
  const os::Fd writer(ends[0]);
  os::write_all(writer.get(), input.substr(0, kLongestInput), "the socket");
  return http::Stream(os::Fd(ends[1]));
}

}  // namespace

void try_input(const std::string& input) {
  static Server server;
  attempt([&] { http::parse_url(input); });
  attempt([&] {
    http::Stream stream = stream_of(input);
    http::read_response(stream, 10s, {}, 10s);
  });
  // The body follows an empty line whatever its length, which mutation would rarely keep true.
  const size_t gap = std::min(input.find("\r\n\r\n"), input.size());
  for (const std::string& bytes : {input, input.substr(0, gap) + "\r\n\r\n"}) {
    std::optional<http::Request> request;
    try {
      attempt([&] {
        http::Stream stream = stream_of(bytes);
        request = http::read_request(stream, server.config.limits, {});
      });
    } catch (const http::Refusal& refused) {
      count(refused.what());
    }
    // A plan is made by a child process.
    if (!request || contains(request->target, "plans")) continue;
    if (request->body.empty()) request->body = input.substr(std::min(gap + 4, input.size()));
    request->headers.emplace("x-auth-token", server.token.reveal());
    const http::Response response = answer(server.service, server.gate, *request);
    count(response.body);
    insist(response.status != 500, "no request makes the server fail");
  }
}

}  // namespace slipway::fuzz
