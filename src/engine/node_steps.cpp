// The steps that take one node from nothing to configured.
#include <algorithm>

#include "base/encoding.h"
#include "base/error.h"
#include "engine/steps.h"
#include "render/certificates.h"
#include "render/node.h"

namespace slipway::engine {
namespace {

RosterEntry roster_entry(const Spec& spec, const Machine& machine, const std::string& public_key) {
  const std::vector<WantedNode> wanted = wanted_nodes(spec);
  const NodeGroup& group = *std::ranges::find(wanted, machine.name, &WantedNode::name)->group;
  RosterEntry entry{machine.name, sha256_hex(public_key).substr(0, 12), group.name, group.role, {}, public_key};
  for (const Cidr& services : spec.network.service_cidrs) {
    const auto address = of_family(machine.addresses, services.family());
    if (!address) throw Error(ErrorKind::failed, "its machine has no {} address", family_name(services.family()));
    entry.addresses.push_back(*address);
  }
  return entry;
}

}  // namespace

void create_machine(Operation& operation, const std::string& node) {
  operation.world.progress.update(node, "making the machine");
  operation.world.machines.create(operation.spec, node);
}

void start_machine(Operation& operation, const std::string& node) {
  operation.world.progress.update(node, "starting the machine");
  operation.world.machines.start(node);
  const Cluster cluster = operation.cluster();
  const RosterEntry* entry = cluster.find_node(node);
  if (entry == nullptr) return;
  operation.wait_for("its agent", [&] {
    operation.agents().status(*entry);
    return "";
  });
}

void enroll_node(Operation& operation, const std::string& node) {
  const ports::World& world = operation.world;
  world.progress.update(node, "enrolling");
  const RosterEntry entry =
      roster_entry(operation.spec, world.machines.describe(node), world.machines.public_key(node));
  const CertificateProfile profile = render::certificates(render::issuing_policy(operation.spec), entry).front();
  const Cluster cluster = operation.cluster();
  world.machines.enrol({cluster.id, node, cluster.authorities.at(authority::kOperators),
                        world.pki.issue(operation.keys(), profile, entry.public_key)});
  operation.record([&](Cluster& record) {
    record.roster.insert(std::ranges::lower_bound(record.roster, node, {}, &RosterEntry::name), entry);
  });
}

void configure_node(Operation& operation, const std::string& node) {
  const ports::World& world = operation.world;
  world.progress.update(node, "configuring");
  const Cluster cluster = operation.cluster();
  world.machines.stage(node, world.assets.files(operation.spec, *cluster.assets));
  const NodeConfig config = render::node_config(operation.spec, cluster, *cluster.find_node(node));
  std::vector<SecretFile> secrets;
  if (config.controller) secrets = render::controller_secrets(operation.spec, operation.keys());
  operation.wait_for("its agent", [&] {
    operation.agents().configure(config, secrets);
    return "";
  });
}

}  // namespace slipway::engine
