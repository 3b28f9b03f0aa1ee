// With no arguments, a pod's sandbox process. With some, a probe: serve PORT | peer ADDRESS:PORT... |
// service ADDRESS:PORT... | connect ADDRESS:PORT | resolve NAME ADDRESS.
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "base/text.h"
#include "node/pod/probe.h"

using namespace slipway;

int main(int argc, char** argv) {
  // The first process of a PID namespace gets no default signal actions, and inherits every orphan.
  std::signal(SIGTERM, [](int) { ::_exit(0); });
  std::signal(SIGINT, [](int) { ::_exit(0); });
  std::signal(SIGCHLD, SIG_IGN);
  if (argc == 1) {
    while (true) ::pause();
  }

  const std::string verb = argv[1];
  const Strings operands(argv + 2, argv + argc);
  try {
    if (verb == "serve") {
      pod::serve(static_cast<int>(parse_integer(operands.at(0)).value()));
    } else if (verb == "connect") {
      pod::connect(Endpoint::parse(operands.at(0)).value());
    } else if (verb == "resolve") {
      pod::resolve(operands.at(0), IpAddress::parse(operands.at(1)).value());
    } else if (verb == "peer" || verb == "service") {
      for (const std::string& operand : operands) {
        if (verb == "peer") pod::send_full_size_datagram(Endpoint::parse(operand).value());
        pod::send_stream(Endpoint::parse(operand).value());
      }
    } else {
      throw Error(ErrorKind::invalid, "unknown probe {}", verb);
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
