// The provider of a cluster that was built elsewhere. It has no machines, and refuses whatever needs one.
#pragma once

#include "base/error.h"
#include "providers/provider.h"

namespace slipway::existing {

[[noreturn]] inline void refuse() {
  throw Error(ErrorKind::invalid, "the cluster was built elsewhere, so Slipway runs only add-ons and hooks on it");
}

class Provider : public slipway::Provider {
 public:
  void preflight(const Spec&) override {}
  Observed observe() override { return {}; }
  Strings destroy_all(const Strings&, const std::function<void(const std::string&)>&) override { return {}; }

  Survey survey(const Spec&, const Strings&) override { refuse(); }
  Site create_network(const Spec&) override { refuse(); }
  void start_network() override { refuse(); }
  void expose_api(const std::vector<Endpoint>&) override { refuse(); }
  void create(const Spec&, const std::string&) override { refuse(); }
  void start(const std::string&) override { refuse(); }
  Machine describe(const std::string&) override { refuse(); }
  void equip(const Spec&, const std::string&) override { refuse(); }
  void reboot(const std::string&) override { refuse(); }
  void destroy(const std::string&) override { refuse(); }
  std::string run(const std::string&, const Strings&, Duration) override { refuse(); }
  void set_agent(const ports::StagedFile&) override { refuse(); }
  void stage(const std::string&, const std::vector<ports::StagedFile>&) override { refuse(); }
  std::string public_key(const std::string&) override { refuse(); }
  void enrol(const Enrolment&) override { refuse(); }
  os::Fd connect(const RosterEntry&, const Deadline&) override { refuse(); }
  os::Fd connect_api(const Deadline&) override { refuse(); }
  int exec(const std::string&, const Strings&) override { refuse(); }
  bool read(const std::string&, const os::Path&, const std::function<void(std::string_view)>&) override { refuse(); }
  void unstage(const std::string&) override { refuse(); }
};

}  // namespace slipway::existing
