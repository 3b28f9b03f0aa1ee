// Machines made of namespaces on this host.
#pragma once

#include <functional>
#include <mutex>

#include "ports/machines.h"
#include "providers/local/files.h"

namespace slipway::local {

class Provider : public ports::Machines {
 public:
  // The id is asked for only when it is needed, since a new cluster has none at first. `hidden` are host folders.
  Provider(std::function<std::string()> cluster_id, Strings hidden)
      : cluster_id_(std::move(cluster_id)), hidden_(std::move(hidden)) {}

  void preflight(const Spec& spec) override;
  Observed observe() override;
  Site create_network(const Spec& spec) override;
  void start_network() override;
  void expose_api(const std::vector<Endpoint>& backends) override;
  void create(const Spec& spec, const std::string& name) override;
  void start(const std::string& name) override;
  Machine describe(const std::string& name) override;
  void stage(const std::string& name, const std::vector<ports::StagedFile>& files) override;
  std::string public_key(const std::string& name) override;
  void enrol(const Enrolment& enrolment) override;
  void stop(const std::string& name) override;
  void destroy(const std::string& name) override;
  std::string run(const std::string& name, const Strings& argv, Duration limit) override;
  void set_agent(const ports::StagedFile& program) override;

  void unstage(const std::string& sha256);
  // A folder for large files that are about to be staged.
  os::TempDir scratch();
  os::Fd connect(const Endpoint& machine, const Deadline& deadline);
  // With this process's own stdin, stdout and stderr. Returns the exit status.
  int exec(const std::string& name, const Strings& argv);
  // Where a path of the machine's is on the host, whether it runs or not.
  os::Path on_disk(const std::string& name, const os::Path& path);

  void stop_all();
  void destroy_all();

 private:
  ClusterFolder folder();
  Network network();
  std::string ask(const std::string& name, const Strings& argv, std::string_view input, Duration limit = 1min);

  std::function<std::string()> cluster_id_;
  Strings hidden_;
  std::mutex mutex_;
};

}  // namespace slipway::local
