// Joining by a token: the token, what the cluster keeps of it, and what a joining host and a controller say.
#pragma once

#include "core/model/observed.h"

namespace slipway::roster {

// All that a host needs in order to join.
struct Token {
  std::string id;
  Secret secret;
  std::string name;
  Role role = Role::worker;
  std::string authority;  // the agents' certificate, so that only the cluster's own controllers are believed
  std::vector<IpAddress> controllers;

  std::string str() const;
  // White space does not count. Throws an Error of kind `invalid`, which does not quote the text.
  static Token parse(std::string_view text);
};

// What a node's config is rendered from, less whatever is no business of that node's.
struct Kit {
  std::string spec;     // frozen
  std::string cluster;  // encoded; its roster has only the controllers
  int nodes = 0;        // in the whole roster
  std::vector<SecretFile> secrets;
  Secret proxy;  // for the package manager
};

// What a token allows. An operator signs it, so that nobody can make one by writing to the API.
struct Grant {
  std::string cluster_id;
  std::string id;
  std::string secret_digest;
  std::string kit_digest;
  std::string name;
  std::string group;
  Role role = Role::worker;
  int64_t expires = 0;  // seconds since 1970
};

struct Request {
  std::string id;
  Secret secret;
  Role role = Role::worker;
  Machine machine;         // until it spends the token, only its name
  std::string public_key;  // once the token is spent, only this key's holder can ask again
  std::string signature;   // of signed_text(), by that key
  std::string asset;       // "DIGEST/NAME", when it asks for one

  std::string signed_text() const { return "slipway join " + id; }
};

}  // namespace slipway::roster
