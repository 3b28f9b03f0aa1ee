// A provider: it makes machines and reaches them, and knows nothing of what runs on them.
#pragma once

#include <filesystem>
#include <functional>

#include "core/model/observed.h"

namespace slipway::ports {

struct StagedFile {
  std::string name;
  std::string sha256;
  std::filesystem::path source;
};

// Every method may be called again after it failed or was interrupted.
class Machines {
 public:
  virtual ~Machines() = default;

  // Throws, with everything that is wrong, if a cluster cannot be made here.
  virtual void preflight(const Spec& spec) = 0;
  // The network and the machines. Agents are not asked.
  virtual Observed observe() = 0;

  // Looks at the machines that these nodes are about to be, where they exist already, and at what a cloud would
  // do. It changes nothing.
  virtual Survey survey(const Spec& spec, const Strings& names) = 0;

  // For a cloud: makes the machines of these nodes, which are not in the roster, and brings all that they share to the
  // spec. create() then only installs the agent.
  virtual void change_cloud(const Strings& /*names*/) {}

  virtual Site create_network(const Spec& spec) = 0;
  // For a provider that serves the API on a port of this machine: takes another if, while the network was stopped,
  // some other program took that one. Returns where the API is served from now on.
  virtual std::optional<Endpoint> reserve_api_port(const Spec& /*spec*/) { return std::nullopt; }
  virtual void start_network() = 0;
  virtual void expose_api(const std::vector<Endpoint>& backends) = 0;

  // How long a machine may take to download its own packages.
  virtual void set_timeout(Duration /*limit*/) {}
  // Made and started, with an agent that waits to be enrolled.
  virtual void create(const Spec& spec, const std::string& name) = 0;
  virtual void start(const std::string& name) = 0;
  virtual Machine describe(const std::string& name) = 0;
  // Gives a machine any program of its own that the spec has come to need.
  virtual void equip(const Spec& spec, const std::string& name) = 0;
  // Returns once it is starting again.
  virtual void reboot(const std::string& name) = 0;
  // With its disk; or, for a host that was there before, with all that Slipway put on it.
  virtual void destroy(const std::string& name) = 0;
  // Every machine but those to `skip`. `gone` is told of each that a second try could not reach. Returns warnings.
  virtual Strings destroy_all(const Strings& skip, const std::function<void(const std::string&)>& gone) = 0;
  // A power cut. It is asked only of a provider that can bring the power back.
  virtual bool controls_power() const { return false; }
  virtual void stop(const std::string& /*name*/) {}
  virtual void stop_all() {}
  // Whether a stopped machine's disk is known to have lost its node.
  virtual bool has_lost_disk(const std::string& /*name*/) { return false; }
  // For a restore or a recovery: a node whose address now leads to a blank host is lost, and the address is no slip.
  virtual void expect_new_hosts() {}
  // Returns what the command printed, or throws with its last words.
  virtual std::string run(const std::string& name, const Strings& argv, Duration limit) = 0;
  // Machines that are made from now on get this agent.
  virtual void set_agent(const StagedFile& program) = 0;
  // Makes files appear at layout::asset() on the machine.
  virtual void stage(const std::string& name, const std::vector<StagedFile>& files) = 0;

  // Over the provider's own channel, since the agent trusts nobody yet.
  virtual std::string public_key(const std::string& name) = 0;
  virtual void enrol(const Enrolment& enrolment) = 0;
};

}  // namespace slipway::ports
