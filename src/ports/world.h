// Everything that the engine needs of the outside, so that it can run against something else.
#pragma once

#include <memory>

#include "ports/agents.h"
#include "ports/kubernetes.h"
#include "ports/machines.h"
#include "ports/store.h"

namespace slipway::ports {

class Clock {
 public:
  virtual ~Clock() = default;
  // From any fixed start.
  virtual Duration now() = 0;
  virtual void sleep(Duration duration) = 0;
};

// May be called from several threads.
class Progress {
 public:
  virtual ~Progress() = default;
  // What is happening to a node, or to the cluster, now. Saying the same again is not news.
  virtual void update(const std::string& subject, const std::string& activity) = 0;
  virtual void warn(const std::string& warning) = 0;
};

class Assets {
 public:
  virtual ~Assets() = default;
  // Where they would come from, and what to say about the versions asked for. Neither fetches anything.
  virtual std::string source(const Spec& spec) = 0;
  virtual Strings warnings(const Spec& spec) = 0;
  virtual AssetSet resolve(const Spec& spec) = 0;
  // Verified files for a set that was resolved earlier.
  virtual std::vector<StagedFile> files(const Spec& spec, const AssetSet& assets) = 0;
};

class Pki {
 public:
  virtual ~Pki() = default;
  virtual ClusterKeys create_keys(const std::string& cluster_name) = 0;
  virtual Access observer(const ClusterKeys& keys) = 0;
  virtual std::string issue(const ClusterKeys& keys, const CertificateProfile& profile,
                            const std::string& public_key) = 0;
};

// Clients can be made only once the cluster has keys and a network.
class Connector {
 public:
  virtual ~Connector() = default;
  virtual std::unique_ptr<Agents> agents(const Cluster& cluster) = 0;
  virtual std::unique_ptr<Kubernetes> kubernetes(const Cluster& cluster) = 0;
};

struct World {
  Clock& clock;
  Progress& progress;
  Store& store;
  Machines& machines;
  Assets& assets;
  Pki& pki;
  Connector& connector;
};

}  // namespace slipway::ports
