// Join tokens, and the other messages that an agent reads from a caller.
#include "adapters/protocol/api.h"
#include "adapters/protocol/pieces.h"
#include "adapters/roster/messages.h"
#include "base/encoding.h"
#include "core/codec/codec.h"
#include "harness.h"

void slipway::fuzz::try_input(const std::string& input) {
  attempt([&] { roster::Token::parse(input); });
  // With a true checksum, which mutation would never find.
  const std::string body = to_base64(input);
  roster::Token token;
  if (attempt([&] { token = roster::Token::parse("slipway1." + body + "." + sha256_hex(body).substr(0, 8)); }))
    insist(roster::Token::parse(token.str()).str() == token.str(), "a token reads back as it was");
  attempt([&] { decode<roster::Request>(input); });
  attempt([&] { decode<protocol::CertificateRequest>(input); });
  attempt([&] { protocol::decode_delivery(input); });
  attempt([&] { protocol::fence_in(input); });
  attempt([&] { insist(protocol::decode_piece(input).bytes.size() <= protocol::kPieceSize, "a piece is bounded"); });
}
