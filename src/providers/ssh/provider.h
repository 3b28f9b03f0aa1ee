// Hosts that exist, reached by SSH; and nodes that joined by a token, reached through one of those.
#pragma once

#include <semaphore>
#include "adapters/protocol/client.h"
#include "node/host/messages.h"
#include "providers/provider.h"
#include "providers/ssh/connection.h"

namespace slipway::ssh {

// sshd, on a jump host too, starts to drop logins at ten. Uploads share the operator's link.
constexpr ptrdiff_t kAtOnce = 8;

// What the provider needs of the cluster. Each is asked only when it is needed.
struct Surroundings {
  std::function<Cluster()> record;  // with no id, until the cluster has one
  std::function<protocol::AgentsClient&()> agents;
  std::function<Secret()> proxy;
  std::function<void()> check_lock;  // throws once it has been lost
};

class Provider : public slipway::Provider {
 public:
  Provider(Spec spec, Surroundings surroundings);

  void preflight(const Spec&) override {}
  Observed observe() override;
  Survey survey(const Spec& spec, const Strings& names) override;
  Site create_network(const Spec& spec) override;
  void start_network() override {}
  void expose_api(const std::vector<Endpoint>&) override {}
  void set_timeout(Duration limit) override { download_timeout_ = limit; }
  void create(const Spec& spec, const std::string& name) override;
  void start(const std::string& name) override;
  Machine describe(const std::string& name) override;
  void equip(const Spec& spec, const std::string& name) override;
  void reboot(const std::string& name) override;
  void destroy(const std::string& name) override;
  std::string run(const std::string& name, const Strings& argv, Duration limit) override;
  // A host gets the Slipway that installs it.
  void set_agent(const ports::StagedFile&) override {}
  void stage(const std::string& name, const std::vector<ports::StagedFile>& files) override;
  std::string public_key(const std::string& name) override;
  void enrol(const Enrolment& enrolment) override;

  os::Fd connect(const RosterEntry& node, const Deadline& deadline) override;
  os::Fd connect_api(const Deadline& deadline) override;
  int exec(const std::string& name, const Strings& argv) override;
  bool read(const std::string& name, const os::Path& file, const std::function<void(std::string_view)>& take) override;
  void assign_hosts(const Spec& spec) override;
  void unstage(const std::string& sha256) override;
  Strings destroy_all(const Strings& skip, const std::function<void(const std::string&)>& gone) override;

  // For a host that is no longer in the spec or the record.
  void remember(const Host& host);
  // Its name leads to this host from now on.
  void assign(const Host& host);
  // The node has no host, for this reason.
  void lack(const std::string& name, const std::string& why);
  // Ends its login, and every tunnel through that.
  void forget(const std::string& name);
  // Takes that cluster off the host.
  // A pool's host may go to another tenant, so it keeps no backups.
  void wipe(const std::string& name, const std::string& cluster_id, bool is_from_pool = true);
  void expect_new_hosts() final { expects_new_hosts_ = true; }
  // What Slipway has put on the host, if anything.
  std::optional<host::Record> record_on(const std::string& name);

 protected:
  // Null for a node that has no host to log in to.
  Connection* find(const std::string& name);
  Connection& connection(const std::string& name);
  bool is_former_node(const Cluster& cluster, const host::Record& record, const std::string& name);

  Spec spec_;
  const Surroundings around_;
  Duration download_timeout_ = host::kDownloadTimeout;
  const os::TempDir sockets_;

 private:
  class Preflight;

  RosterEntry node(const std::string& name) const;
  os::Fd through_a_host(const Endpoint& target, const Deadline& deadline);
  bool listens(const RosterEntry& node);
  std::optional<Machine> observe_host(const Cluster& cluster, const std::string& name);
  bool carries_programs() const;
  host::Report report_on(const std::string& name);
  void install(const Machine& machine);

  std::counting_semaphore<kAtOnce> tunnels_{kAtOnce};
  std::counting_semaphore<kAtOnce> uploads_{kAtOnce};
  bool expects_new_hosts_ = false;
  std::mutex mutex_;
  std::map<std::string, Host> hosts_;
  std::map<std::string, std::unique_ptr<Connection>> connections_;
  std::vector<std::unique_ptr<Connection>> forgotten_;  // another thread may still hold one
  std::map<std::string, host::Report> reports_;         // of hosts that passed their preflight
  std::map<std::string, int> tunnel_failures_;
  StringMap lacking_;
};

}  // namespace slipway::ssh
