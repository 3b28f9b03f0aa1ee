#include "adapters/protocol/pieces.h"

#include <thread>

#include "adapters/http/server.h"
#include "adapters/os/socket.h"
#include "adapters/protocol/client.h"
#include "base/encoding.h"
#include "core/codec/codec.h"
#include "support/errors.h"

namespace slipway::protocol {
namespace {

class Pieces : public testing::Test {
 protected:
  ports::StagedFile file_of(const std::string& content) {
    const std::string sha256 = sha256_hex(content);
    os::write_file(folder_.path() / sha256, content);
    return {"program", sha256, folder_.path() / sha256};
  }

  // Stages the file on an agent that lacks it, and returns what arrived.
  std::string upload(const ports::StagedFile& file) {
    const std::string pem = os::run_checked({.argv = {"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes",
                                                      "-subj", "/CN=node/O=operators", "-keyout", "-"}},
                                            30s);
    const http::Credentials credentials{pem, pem, Secret(pem)};
    std::string received;
    const auto handle = [&](const http::Request& request) -> http::Response {
      if (request.target == kLacking.path) return {200, encode(Strings{file.sha256 + "/" + file.name})};
      // Released agents have this path, so it must never change.
      EXPECT_EQ(request.target, "/v1/assets/packed");
      const Piece piece = decode_piece(request.body);
      EXPECT_EQ(piece.offset, std::ssize(received));
      EXPECT_EQ(piece.file_size, os::size_of(file.source));
      received += piece.bytes;
      bodies_.push_back(request.body.size());
      return {200, "{}"};
    };
    const os::Fd listener = os::listen_tcp({IpAddress::loopback(), 0});
    std::jthread agent([&](const std::stop_token& stop) {
      http::serve(listener, http::Service{[&] { return http::TlsContext::server(credentials); }, handle}, stop);
    });
    const auto dial = [&](const RosterEntry&, const Deadline& deadline) {
      return os::connect_tcp({IpAddress::loopback(), os::local_port(listener)}, deadline);
    };
    AgentsClient(credentials, dial, {}).stage({.name = "node", .addresses = {IpAddress::loopback()}}, {file});
    agent = {};
    return received;
  }

  os::TempDir folder_;
  std::vector<size_t> bodies_;
};

TEST_F(Pieces, a_file_arrives_whole_and_travels_smaller) {
  const std::string content = std::string(kPieceSize, 'a') + random_bytes(kPieceSize) + "end";
  EXPECT_TRUE(upload(file_of(content)) == content);
  EXPECT_THAT(bodies_, testing::ElementsAre(testing::Lt(1000), testing::Gt(kPieceSize), testing::Lt(1000)));
}

TEST_F(Pieces, an_empty_file_is_one_piece) {
  EXPECT_EQ(upload(file_of("")), "");
  EXPECT_EQ(bodies_.size(), 1);
}

TEST_F(Pieces, one_is_packed_once_while_it_is_recent_and_not_kept_for_ever) {
  PieceMaker maker;
  const ports::StagedFile file = file_of("first");
  const auto bytes = [&] { return decode_piece(maker.body(file, 0)).bytes; };
  EXPECT_EQ(bytes(), "first");
  os::write_file(file.source, "later");
  EXPECT_EQ(bytes(), "first");
  for (int i = 0; i < 100; ++i) maker.body(file_of(std::to_string(i)), 0);
  EXPECT_EQ(bytes(), "later");
}

TEST_F(Pieces, a_damaged_one_is_refused) {
  const std::string good = PieceMaker().body(file_of(std::string(1000, 'a')), 0);
  // A frame of one repeated byte, whose header promises a gibibyte.
  const std::string huge("\x28\xb5\x2f\xfd\xa0\x00\x00\x00\x40\x0b\x00\x00x", 13);
  for (const std::string& body : {good.substr(0, good.size() - 1), good + "x", "a/b 0 1\n" + huge, {"a/b 0 1\n"}})
    EXPECT_THAT([&] { decode_piece(body); }, Fails(ErrorKind::invalid, "is damaged"));
  for (const char* body : {"", "a/b 0 1", "a/b 1\n", "a/b -1 1\n", "a/b 2 1\n", "a/b x 1\n"})
    EXPECT_THAT([&] { decode_piece(body); }, Fails(ErrorKind::invalid, "NAME OFFSET SIZE"));
}

}  // namespace
}  // namespace slipway::protocol
