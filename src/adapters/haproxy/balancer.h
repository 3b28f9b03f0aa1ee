// Keeps a running HAProxy's servers current over its socket, and moves clients off one that has failed.
#pragma once

#include <mutex>

#include "adapters/haproxy/config.h"
#include "adapters/haproxy/servers.h"
#include "base/background_tasks.h"

namespace slipway::haproxy {

class Balancer {
 public:
  // Takes up the saved backends, and writes the configuration file.
  Balancer(ProxyConfig config, Paths paths);

  Strings argv() const;
  // Changes only when HAProxy has to be restarted, which a change of backends never needs.
  std::string restart_inputs() const;

  // From any thread. An empty list is ignored: servers that may be stale are better than none.
  void set_backends(const std::string& frontend, std::vector<Endpoint> backends);

  std::vector<Endpoint> backends(const std::string& frontend) const;
  // Whether the configuration file is as this wrote it; and writing it again.
  bool file_is_intact() const;
  void write_file() const;

  // How many of each frontend's servers pass their checks. Empty while HAProxy does not answer.
  std::map<std::string, int64_t> healthy_counts() const;
  // From any thread: a certificate's file has changed.
  void reread() { changed_.raise(); }

  void run(BackgroundTask& task);

 private:
  std::string command(const std::string& line) const;
  void reload_certificate(const std::string& path);
  // Each returns whether something is left to come back to soon.
  bool match_servers(const Frontend& frontend, Pool pool, Servers running) const;
  bool close_failed(const Frontend& frontend, const Servers& checked, const Servers& any) const;

  const Paths paths_;
  const ProxyConfig initial_;
  os::Event changed_;
  StringMap loaded_certificates_;
  mutable std::mutex mutex_;
  ProxyConfig current_;
};

}  // namespace slipway::haproxy
