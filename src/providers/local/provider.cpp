#include "providers/local/provider.h"

#include <algorithm>
#include <csignal>

#include "adapters/os/socket.h"
#include "adapters/os/user.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "node/host/inspect.h"
#include "providers/local/host.h"
#include "providers/local/machine.h"
#include "providers/local/switch.h"

namespace slipway::local {
namespace {

Machine describe_machine(const ClusterFolder& cluster, const Network& network, const MachineSettings& settings) {
  Machine machine{settings.name,
                  {},
                  machine_box(cluster, settings.name).process().has_value(),
                  {.shared_host = true,
                   .confined = !may_override_limits(),
                   .subnets = network.node_cidrs,
                   .size = host::own_size(),
                   .guards_metadata = true}};
  for (const Cidr& range : network.node_cidrs) machine.addresses.push_back(settings.address_in(range));
  return machine;
}

// Held until the chosen port is saved, so that two clusters do not take the same one.
os::Fd lock_ports() {
  os::Fd lock = os::lock_file(machines_root() / "ports.lock", 1min);
  if (!lock) throw Error(ErrorKind::locked, "another command is still choosing a port");
  return lock;
}

}  // namespace

ClusterFolder Provider::folder() {
  os::require_root("reaching a local cluster's machines");
  std::call_once(id_known_, [&] { id_ = record_().id; });
  return ClusterFolder(machines_root() / id_);
}

Network Provider::network() {
  auto found = folder().network();
  if (!found) throw Error(ErrorKind::failed, "the cluster's machines are not in {}", folder().path().native());
  return std::move(*found);
}

void Provider::preflight(const Spec& spec) { check_host(spec); }

Observed Provider::observe() {
  const ClusterFolder cluster = folder();
  const auto settings = cluster.network();
  if (!settings) return {};
  Observed observed{switch_box(cluster).process().has_value(), settings->api_backends};
  for (const MachineSettings& machine : cluster.machines()) {
    observed.nodes[machine.name].machine = describe_machine(cluster, *settings, machine);
  }
  return observed;
}

Site Provider::create_network(const Spec& spec) {
  const ClusterFolder cluster = folder();
  if (!cluster.network()) {
    os::make_directories(cluster.assets());
    os::write_file(cluster.program(), os::read_program("/proc/self/exe"), 0755);
    Network settings{usable_node_cidrs(spec), spec.network.pod_cidrs, spec.provider.local.egress};
    for (const Cidr& range : spec.network.service_cidrs) settings.cluster_cidrs.push_back(range);
    if (settings.egress) settings.resolvers = gateway_resolvers(settings.node_cidrs);
    settings.hidden = hidden_;
    settings.hidden.push_back(machines_root());
    const os::Fd choosing = lock_ports();
    settings.api_port = choose_api_port(spec.provider.local.api_port);
    cluster.save(settings);
  }
  reserve_api_port(spec);
  start_network();
  const Network settings = network();
  return {Endpoint{IpAddress::loopback(), settings.api_port}, settings.resolvers};
}

std::optional<Endpoint> Provider::reserve_api_port(const Spec& spec) {
  Network settings = network();
  if (!switch_box(folder()).process()) {
    const os::Fd choosing = lock_ports();
    const int wanted = spec.provider.local.api_port.value_or(settings.api_port);
    const int port = is_port_free(wanted)              ? wanted
                     : is_port_free(settings.api_port) ? settings.api_port
                                                       : choose_api_port(std::nullopt);
    if (std::exchange(settings.api_port, port) != port) folder().save(settings);
  }
  api_.set(Endpoint{IpAddress::loopback(), settings.api_port});
  return api_.get();
}

void Provider::start_network() {
  const ClusterFolder cluster = folder();
  const Box box = switch_box(cluster);
  if (box.process()) return;
  // Machines that outlived their switch lost their links with it.
  stop_all();
  os::make_directories(box.folder());
  with_context("the cluster's network", [&] { box.start({cluster.program(), "machine", "switch", cluster.path()}); });
}

void Provider::expose_api(const std::vector<Endpoint>& backends) {
  Network settings = network();
  settings.api_backends = backends;
  folder().save(settings);
  if (const auto running = switch_box(folder()).process()) running->signal(SIGHUP);
}

void Provider::create(const Spec& spec, const std::string& name) {
  const ClusterFolder cluster = folder();
  {
    const std::scoped_lock lock(mutex_);
    if (!cluster.machine(name)) {
      const std::vector<MachineSettings> others = cluster.machines();
      // Its place in the spec, so that the same spec gives the same addresses.
      const std::vector<WantedNode> wanted = wanted_nodes(spec);
      auto number = static_cast<int>(std::ranges::find(wanted, name, &WantedNode::name) - wanted.begin());
      while (std::ranges::count(others, number, &MachineSettings::number) > 0) ++number;
      for (const Cidr& range : network().node_cidrs) {
        // One more, since the range's last address is its broadcast address.
        if (!range.contains(MachineSettings{name, number + 1}.address_in(range)))
          throw Error(ErrorKind::failed, "{} has no free address", range.str());
      }
      cluster.save(MachineSettings{name, number, to_hex(random_bytes(16)), static_cast<int>(wanted.size())});
    }
  }
  start(name);
}

void Provider::start(const std::string& name) {
  const ClusterFolder cluster = folder();
  describe(name);
  machine_box(cluster, name).start({cluster.program(), "machine", "boot", cluster.path(), name});
}

Machine Provider::describe(const std::string& name) {
  const auto settings = folder().machine(name);
  if (!settings) throw Error(ErrorKind::failed, "there is no machine {} in {}", name, folder().path().native());
  return describe_machine(folder(), network(), *settings);
}

// Every machine mounts the same folder, read-only.
void Provider::stage(const std::string& name, const std::vector<ports::StagedFile>& files) {
  const os::Path assets = folder().assets();
  for (const ports::StagedFile& file : files) {
    const std::scoped_lock lock(mutex_);
    const os::Path target = assets / file.sha256 / file.name;
    if (os::exists(target) && os::size_of(target) != os::size_of(file.source)) os::remove_tree(target);
    if (!os::exists(target)) os::link_or_copy(file.source, target);
  }
  images_.give(folder(), name, files, [&](const Strings& argv, std::string_view input) { ask(name, argv, input); });
}

void Provider::unstage(const std::string& sha256) { os::remove_tree(folder().assets() / sha256); }

std::string Provider::ask(const std::string& name, const Strings& argv, std::string_view input, Duration limit) {
  const os::Fd in = os::memory_file(input);
  const os::Fd out = os::memory_file("");
  const int status = run_on_machine(machine_box(folder(), name), argv, {in.get(), out.get(), out.get()}, limit);
  std::string text = os::read_file(fmt::format("/proc/self/fd/{}", out.get()));
  if (status != 0)
    throw Error(ErrorKind::failed, "`{}` exited with status {}{}{}", argv.front(), status, text.empty() ? "" : ": ",
                last_line(text));
  return text;
}

std::string Provider::public_key(const std::string& name) { return ask(name, {"slipway", "machine", "key"}, ""); }

void Provider::enrol(const Enrolment& enrolment) {
  ask(enrolment.node, {"slipway", "machine", "enrol"}, encode(enrolment));
}

os::Fd Provider::connect(const RosterEntry& node, const Deadline& deadline) {
  // Where the machine is, which may no longer be where the roster has it.
  const auto machine = folder().machine(node.name);
  const IpAddress address =
      machine ? machine->address_in(of_family(network().node_cidrs, node.addresses.front().family()).value())
              : node.addresses.front();
  os::Fd socket;
  os::in_network_namespace(switch_box(folder()).network_namespace(), [&] {
    socket = os::connect_tcp({address, kAgentPort}, deadline);
  });
  return socket;
}

// It needs no root.
os::Fd Provider::connect_api(const Deadline& deadline) {
  if (!api_.get()) api_.set(record_().site.value().api);
  return os::connect_tcp(api_.get().value(), deadline);
}

int Provider::exec(const std::string& name, const Strings& argv) {
  return run_on_machine(machine_box(folder(), name), argv, {0, 1, 2}, 24h * 365);
}

bool Provider::read(const std::string& name, const os::Path& file, const std::function<void(std::string_view)>& take) {
  const os::Path on_disk = folder().machine_folder(name) / "root" / file.relative_path();
  if (!os::exists(on_disk)) return false;
  os::read_chunks(on_disk, take);
  return true;
}

bool Provider::has_lost_disk(const std::string& name) {
  return !read(name, layout::certificate("agent"), [](std::string_view) {});
}

void Provider::reboot(const std::string& name) {
  stop(name);
  start(name);
}

void Provider::stop(const std::string& name) { machine_box(folder(), name).stop(); }

void Provider::stop_all() {
  // By folder and not by settings, so that a machine whose settings are damaged is stopped too.
  const Strings names = os::list_directory(folder().path() / "machines");
  parallel_for(names.size(), [&](size_t i) { stop(names[i]); });
  switch_box(folder()).stop();
}

std::string Provider::run(const std::string& name, const Strings& argv, Duration limit) {
  return ask(name, argv, "", limit);
}

void Provider::set_agent(const ports::StagedFile& program) {
  os::update_file(folder().program(), os::read_program(program.source), 0755, os::Durable::yes);
}

// The disk goes before the settings, so that a machine which is half deleted is still listed.
void Provider::destroy(const std::string& name) {
  stop(name);
  os::remove_tree(folder().machine_folder(name) / "root");
  os::remove_tree(folder().machine_folder(name));
}

Strings Provider::destroy_all(const Strings&, const std::function<void(const std::string&)>&) {
  stop_all();
  os::remove_tree(folder().path());
  return {};
}

}  // namespace slipway::local
