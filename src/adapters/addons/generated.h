// Passwords and certificates that are made once, and kept as Secrets in slipway-system.
#pragma once

#include "adapters/kube/client.h"
#include "core/model/keys.h"

namespace slipway::addons {

// What the cluster holds comes first. Anything else is made here, and lasts as long as this unless it is kept.
class Generated {
 public:
  // Either is missing while there is no cluster to ask.
  void use(kube::Client* client, std::optional<KeyPair> authority);

  // Each adds the name of its Secret to `secrets`.
  std::string password(const std::string& name, Strings& secrets);
  // By part: certificate, key and ca.
  StringMap certificate(const std::string& name, Strings hosts, Strings& secrets);
  // The same from an authority of its own, for servers that are also each other's clients. It has two more parts,
  // adminCertificate and adminKey, for a client named NAME-admin.
  StringMap private_certificate(const std::string& name, Strings hosts, Strings& secrets);

  // Stores those of them that were made here.
  void keep(kube::Client& client, const Strings& secrets) const;

 private:
  StringMap obtain(const std::string& secret, const std::function<bool(const StringMap&)>& is_good,
                   const std::function<StringMap()>& make);

  kube::Client* client_ = nullptr;
  std::optional<KeyPair> authority_;
  std::map<std::string, StringMap> known_;
  std::map<std::string, StringMap> made_;
};

}  // namespace slipway::addons
