// Machines made of namespaces on this host.
#pragma once

#include <functional>
#include <mutex>

#include "base/guarded.h"
#include "providers/local/files.h"
#include "providers/local/shared_images.h"
#include "providers/provider.h"

namespace slipway::local {

class Provider : public slipway::Provider {
 public:
  // The record is asked for only when it is needed, since a new cluster has none at first. `hidden` are host folders.
  Provider(std::function<Cluster()> record, Strings hidden, const os::Path& cache)
      : record_(std::move(record)), hidden_(std::move(hidden)), images_(cache) {}

  void preflight(const Spec& spec) override;
  Observed observe() override;
  Survey survey(const Spec&, const Strings&) override { return {}; }
  Site create_network(const Spec& spec) override;
  std::optional<Endpoint> reserve_api_port(const Spec& spec) override;
  void start_network() override;
  void expose_api(const std::vector<Endpoint>& backends) override;
  void create(const Spec& spec, const std::string& name) override;
  void start(const std::string& name) override;
  Machine describe(const std::string& name) override;
  void stage(const std::string& name, const std::vector<ports::StagedFile>& files) override;
  std::string public_key(const std::string& name) override;
  void enrol(const Enrolment& enrolment) override;
  void equip(const Spec&, const std::string&) override {}
  void reboot(const std::string& name) override;
  void destroy(const std::string& name) override;
  std::string run(const std::string& name, const Strings& argv, Duration limit) override;
  void set_agent(const ports::StagedFile& program) override;

  os::Fd connect(const RosterEntry& node, const Deadline& deadline) override;
  os::Fd connect_api(const Deadline& deadline) override;
  int exec(const std::string& name, const Strings& argv) override;
  // From the machine's disk, whether it runs or not.
  bool read(const std::string& name, const os::Path& file, const std::function<void(std::string_view)>& take) override;
  void unstage(const std::string& sha256) override;
  void stop(const std::string& name) override;
  void stop_all() override;
  bool controls_power() const override { return true; }
  bool has_lost_disk(const std::string& name) override;
  Strings destroy_all(const Strings& skip, const std::function<void(const std::string&)>& gone) override;

 private:
  ClusterFolder folder();
  Network network();
  std::string ask(const std::string& name, const Strings& argv, std::string_view input, Duration limit = 1min);

  std::function<Cluster()> record_;
  std::once_flag id_known_;
  std::string id_;
  Guarded<std::optional<Endpoint>> api_;
  Strings hidden_;
  std::mutex mutex_;
  SharedImages images_;
};

}  // namespace slipway::local
