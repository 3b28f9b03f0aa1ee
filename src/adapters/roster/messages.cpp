#include "adapters/roster/messages.h"

#include "base/encoding.h"
#include "core/codec/node_fields.h"

namespace slipway {
namespace roster {

SLIPWAY_FIELDS(Token, id, secret, name, role, authority, controllers)
SLIPWAY_FIELDS(Kit, spec, cluster, nodes, secrets, proxy)
SLIPWAY_FIELDS(Grant, cluster_id, id, secret_digest, kit_digest, name, group, role, expires)
SLIPWAY_FIELDS(Request, id, secret, role, machine, public_key, signature, asset)

namespace {

const std::string kPrefix = "slipway1.";

std::string checksum(const std::string& text) { return sha256_hex(text).substr(0, 8); }

}  // namespace

std::string Token::str() const {
  const std::string body = to_base64(encode(*this));
  return kPrefix + body + "." + checksum(body);
}

Token Token::parse(std::string_view text) {
  // A byte-order mark and the zero halves of UTF-16 go with the white space.
  std::string plain(text);
  std::erase_if(plain, [](unsigned char c) { return c <= ' ' || c > '~'; });
  const Strings parts = split(plain, '.');
  if (!plain.starts_with(kPrefix)) {
    throw Error(ErrorKind::invalid, "this is not a join token, which starts with \"{}\"", kPrefix)
        .next("`slipway token create` makes one");
  }
  if (parts.size() != 3 || parts[2] != checksum(parts[1]))
    throw Error(ErrorKind::invalid, "the token is cut short or damaged").next("copy it again");
  return decode<Token>(from_base64(parts[1]));
}

}  // namespace roster

SLIPWAY_CODEC(roster::Kit)
SLIPWAY_CODEC(roster::Grant)
SLIPWAY_CODEC(roster::Request)

}  // namespace slipway
