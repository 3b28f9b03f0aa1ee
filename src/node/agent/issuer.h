// A controller's certificate desk. It believes only the roster: a request chooses its keys and nothing else.
#pragma once

#include <functional>

#include "adapters/protocol/api.h"

namespace slipway::agent {

class Issuer {
 public:
  using Authorities = std::function<KeyPair(const std::string& name)>;
  // Finds a node that has joined by a token since the config was made.
  using Joined = std::function<std::optional<RosterEntry>(const std::string& name)>;

  Issuer(std::string cluster_id, ControllerConfig config, Authorities authorities, Joined joined = {});

  // Good for a minute, here only. It is timed by this process, so no clock has to agree.
  std::string challenge() const;
  // Certificates by name.
  StringMap issue(const protocol::CertificateRequest& request) const;

 private:
  std::string challenge_at(int64_t time) const;

  std::string cluster_id_;
  ControllerConfig config_;
  Authorities authorities_;
  Joined joined_;
  Secret salt_;
};

// From the controller's own disk.
KeyPair stored_authority(const std::string& name);

}  // namespace slipway::agent
