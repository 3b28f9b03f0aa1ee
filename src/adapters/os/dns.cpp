#include "adapters/os/dns.h"

#include <algorithm>

#include "adapters/os/socket.h"
#include "base/error.h"
#include "base/text.h"

namespace slipway::os {
namespace {

// A cursor over a reply, in the format of RFC 1035.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(size_t count) {
    if (count > rest_.size()) throw Error(ErrorKind::failed, "the DNS reply is cut short");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  unsigned byte() { return static_cast<unsigned char>(take(1)[0]); }
  unsigned word() {
    const unsigned high = byte();
    return high << 8 | byte();
  }
  void skip_name() {
    unsigned length = byte();
    for (; length != 0 && length < 0xc0; length = byte()) take(length);
    if (length != 0) byte();  // the second half of a pointer
  }

 private:
  std::string_view rest_;
};

std::string first_reply(const Endpoint& server, std::string_view question, const Deadline& deadline, Duration again) {
  std::vector<Fd> sockets;
  std::vector<int> asked;
  do {
    asked.push_back(sockets.emplace_back(connect_udp(server)).get());
    send_all(sockets.back(), question, deadline);
  } while (!wait_readable(asked, {std::min(again, deadline.remaining()), deadline.stop()}) && !deadline.passed());
  const auto answered =
      std::ranges::find_if(sockets, [](const Fd& socket) { return wait_readable({socket.get()}, 0s); });
  return receive(answered == sockets.end() ? sockets.back() : *answered, deadline);
}

}  // namespace

std::vector<IpAddress> query_dns(const Endpoint& server, const std::string& name, Family family,
                                 const Deadline& deadline, Duration again) {
  using namespace std::string_literals;
  const unsigned type = family == Family::ipv4 ? 1 : 28;
  std::string question = "SW\1\0\0\1\0\0\0\0\0\0"s;  // an id, "recursion desired", one question
  for (const std::string& label : split(name, '.')) question += static_cast<char>(label.size()) + label;
  question += "\0\0"s + static_cast<char>(type) + "\0\1"s;

  const std::string bytes = first_reply(server, question, deadline, again);
  Reader reply(bytes);
  reply.word();
  const unsigned code = reply.word() & 0xf;
  if (code != 0) throw Error(ErrorKind::failed, "{} answered {} with DNS error {}", server.str(), name, code);
  reply.word();
  const unsigned answers = reply.word();
  reply.take(question.size() - 8);
  std::vector<IpAddress> addresses;
  for (unsigned i = 0; i < answers; ++i) {
    reply.skip_name();
    const unsigned found = reply.word();
    reply.take(6);  // class and time to live
    const std::string_view data = reply.take(reply.word());
    if (found == type) addresses.push_back(IpAddress::from_bytes(data));
  }
  return addresses;
}

std::vector<IpAddress> name_servers(std::string_view resolv_conf) {
  std::vector<IpAddress> servers;
  for (const std::string& line : split(resolv_conf, '\n')) {
    const Strings fields = words(line);
    if (fields.size() < 2 || fields[0] != "nameserver") continue;
    if (const auto address = IpAddress::parse(split(fields[1], '%').front())) servers.push_back(*address);
  }
  return servers;
}

}  // namespace slipway::os
