// Looking at new hosts, each alone and then against the others, and what is decided from that.
#include <sys/utsname.h>

#include <set>
#include <span>

#include "base/error.h"
#include "base/parallel.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "core/render/corefile.h"
#include "providers/ssh/provider.h"

namespace slipway::ssh {
namespace {

// Certificates are backdated by twice this, so two hosts that are off in opposite ways still agree.
constexpr Duration kLargestClockOffset = 5min;
constexpr size_t kBatch = 24;
// Besides every controller, each worker tries this many others, so the cost does not grow with the square.
constexpr size_t kNeighbours = 2;

void check_greeting(const Greeting& greeting, host::Report& report) {
  const Duration offset = std::chrono::abs(greeting.clock_offset);
  if (offset > 10s) {
    // Rounded, since the login itself took a moment.
    const Duration shown = offset > kLargestClockOffset ? std::chrono::round<std::chrono::minutes>(offset) : offset;
    (offset > kLargestClockOffset ? report.problems : report.warnings)
        .push_back(fmt::format("its clock is {} {} this machine's; set it, and keep it set with NTP",
                               format_duration(shown), greeting.clock_offset > 0s ? "ahead of" : "behind"));
  }
  utsname own{};
  ::uname(&own);
  if (greeting.architecture != own.machine)
    throw Error(ErrorKind::invalid, "its architecture is {}, and this Slipway is built for {}", greeting.architecture,
                own.machine);
}

}  // namespace

struct Candidate {
  std::string name;
  Role role = Role::worker;
  bool is_node = false;  // it runs already
  host::Report report;
  std::unique_ptr<Session> session;  // of its inspection, which holds its ports open

  bool can_be_tried() const { return is_node || (session && !report.machine.addresses.empty()); }
  const IpAddress& address() const { return report.machine.addresses.front(); }
};

class Provider::Preflight {
 public:
  Preflight(Provider& provider, const Strings& names)
      : provider_(provider), spec_(provider.spec_), cluster_(provider.around_.record()) {
    for (const std::string& name : names) {
      const Role role = group_of(spec_, name)->role;
      (role == Role::controller ? controllers_ : workers_).push_back({name, role});
    }
    for (const RosterEntry& node : cluster_.serving_controllers()) {
      Connection* way = provider_.find(node.name);
      if (cluster_.created && way != nullptr && way->is_open() && !is_one_of(node.name, names))
        controllers_.push_back({node.name, node.role, true, {{node.name, node.addresses, true, node.traits}}});
    }
  }

  // The new hosts, with their reports.
  std::vector<Candidate> run() && {
    parallel_for(controllers_.size(), [&](size_t i) { inspect(controllers_[i]); });
    for (size_t first = 0; first == 0 || first < workers_.size(); first += kBatch) {
      const std::span batch = std::span(workers_).subspan(first, std::min(kBatch, workers_.size() - first));
      parallel_for(
          batch.size(), [&](size_t i) { inspect(batch[i]); }, kAtOnce);
      try_pairs(batch, first == 0);
      for (Candidate& worker : batch) end(worker);
    }
    for (Candidate& controller : controllers_) end(controller);
    std::ranges::move(workers_, std::back_inserter(controllers_));
    compare(controllers_);
    std::erase_if(controllers_, [](const Candidate& host) { return host.is_node && host.report.problems.empty(); });
    return std::move(controllers_);
  }

 private:
  void refuse_if_taken(const std::string& name) const {
    const auto record = provider_.record_on(name);
    if (!record) return;
    if (record->cluster_id != cluster_.id) {
      throw Error(ErrorKind::invalid,
                  "it is node {} of cluster {} (id {}), which this store does not have; use that cluster's --state, or "
                  "run `slipway node reset --this-host` on it",
                  record->machine.name, record->cluster_name, record->cluster_id);
    }
    const std::string& was = record->machine.name;
    throw Error(ErrorKind::invalid, "it is {0} {1} of this cluster; `slipway node reset {1}` makes it blank",
                cluster_.find_node(was) != nullptr && was != name ? "node" : "the former node", was);
  }

  void inspect(Candidate& host) const {
    if (host.is_node) return;
    host::Report early;
    try {
      Connection& way = provider_.connection(host.name);
      const Greeting greeting = way.open(45s);
      check_greeting(greeting, early);
      refuse_if_taken(host.name);
      host::Needs needs = host::needs_of(spec_, *group_of(spec_, host.name), host.name, provider_.carries_programs());
      needs.addresses = way.host().node_addresses;
      for (const auto& hint : {IpAddress::parse(way.host().address), greeting.reached_at}) {
        if (hint) needs.hints.push_back(*hint);
      }
      if (!needs.mtu && cluster_.site) needs.mtu = cluster_.site->mtu;
      host.session = way.start_own({"inspect"});
      host.report = decode<host::Report>(ask(host, encode(needs)));
    } catch (const Error& error) {
      host.session.reset();
      early.problems.emplace_back(error.what());
    }
    host.report.problems.insert(host.report.problems.begin(), early.problems.begin(), early.problems.end());
    host.report.warnings.insert(host.report.warnings.begin(), early.warnings.begin(), early.warnings.end());
  }

  static std::string ask(Candidate& host, const std::string& question) {
    host.session->write(question + "\n", 1min);
    if (auto answer = host.session->read_line(3min)) return std::move(*answer);
    throw Error(ErrorKind::failed, "its inspection failed: {}", last_line(host.session->errors()));
  }

  // Its ports must be free again before anything is installed.
  static void end(Candidate& host) {
    try {
      if (host.session) converse(*host.session, "", 1min);
    } catch (const Error& error) {
      host.report.problems.emplace_back(error.what());
    }
    host.session.reset();
  }

  Strings targets(const Candidate& from, const Candidate& to) const {
    std::vector<int> ports;
    if (from.role == Role::controller) ports = {kAgentPort, spec_.kubelet.port};
    if (to.role == Role::controller) ports.insert(ports.end(), {kAgentPort, spec_.api.port});
    if (from.role == Role::controller && to.role == Role::controller)
      ports.insert(ports.end(), {spec_.etcd.client_port, spec_.etcd.peer_port});
    Strings list;
    for (const int port : std::set(ports.begin(), ports.end()))
      list.push_back("tcp/" + Endpoint{to.address(), port}.str());
    // A node's own tunnel does not answer.
    if (spec_.network.uses_vxlan() && !to.is_node)
      list.push_back("udp/" + Endpoint{to.address(), spec_.network.vxlan_port}.str());
    return list;
  }

  void try_from(Candidate& from, const std::vector<const Candidate*>& peers) const {
    Strings all;
    for (const Candidate* peer : peers) std::ranges::move(targets(from, *peer), std::back_inserter(all));
    if (all.empty()) return;
    const std::string question = encode(all);
    auto failures = decode<StringMap>(
        from.is_node ? converse(*provider_.connection(from.name).start({layout::kAgentProgram, "machine", "reach"}),
                                question + "\n", 3min)
                     : ask(from, question));
    for (const Candidate* peer : peers) {
      Strings ports;
      for (const std::string& target : targets(from, *peer)) {
        if (failures.contains(target))
          ports.push_back(fmt::format("{} port {} ({})", target.starts_with("udp") ? "UDP" : "TCP",
                                      split(target, ':').back(), failures[target]));
      }
      if (!ports.empty())
        from.report.problems.push_back(
            fmt::format("it cannot reach {} at {} on {}", peer->name, peer->address().str(), join(ports, ", ")));
    }
  }

  void try_pairs(std::span<Candidate> batch, bool among_controllers) {
    std::vector<Candidate*> hosts;
    for (Candidate& host : controllers_) hosts.push_back(&host);
    for (Candidate& host : batch) hosts.push_back(&host);
    std::erase_if(hosts, [](const Candidate* host) { return !host->can_be_tried(); });
    parallel_for(hosts.size(), [&](size_t i) {
      std::vector<const Candidate*> peers;
      for (size_t j = 0; j < hosts.size(); ++j) {
        const auto controllers = std::ranges::count(std::array{hosts[i]->role, hosts[j]->role}, Role::controller);
        const bool is_due =
            controllers == 2 ? among_controllers : controllers == 1 || std::max(i, j) - std::min(i, j) <= kNeighbours;
        if (i != j && is_due && !(hosts[i]->is_node && hosts[j]->is_node)) peers.push_back(hosts[j]);
      }
      try {
        try_from(*hosts[i], peers);
      } catch (const Error& error) {
        hosts[i]->report.problems.emplace_back(error.what());
      }
    });
  }

  void compare(std::vector<Candidate>& hosts) const {
    StringMap owners;
    for (const RosterEntry& node : cluster_.roster) {
      if (std::ranges::any_of(hosts, [&](const Candidate& host) { return host.name == node.name && !host.is_node; }))
        continue;
      for (const IpAddress& address : node.addresses) owners["address " + address.str()] = node.name;
      owners["machine id " + node.machine_id] = node.name;
    }
    for (const Cidr& shared : spec_.api.virtual_ip.addresses)
      owners["address " + shared.address.str()] = "api.virtualIP";
    const auto anchor =
        std::ranges::find_if(hosts, [](const Candidate& host) { return !host.report.machine.addresses.empty(); });
    for (Candidate& host : hosts) {
      const Machine& machine = host.report.machine;
      if (host.is_node || machine.addresses.empty()) continue;
      Strings marks = {"machine id " + machine.machine_id};
      for (const IpAddress& address : machine.addresses) marks.push_back("address " + address.str());
      for (const std::string& mark : marks) {
        const auto [owner, is_free] = owners.emplace(mark, host.name);
        if (!is_free && !mark.ends_with(' '))
          host.report.problems.push_back(fmt::format("its {} is also that of {}", mark, owner->second));
      }
      // Calico may peer with the routers between them.
      const NetworkSpec& network = spec_.network;
      if (network.carries_pods() && network.plugin != NetworkPlugin::calico && !network.uses_vxlan() &&
          !machine.traits.subnets.front().contains(anchor->address()))
        host.report.problems.push_back(
            fmt::format("it is on another network than {}, so network.encapsulation must be vxlan", anchor->name));
    }
  }

  Provider& provider_;
  const Spec& spec_;
  const Cluster cluster_;
  std::vector<Candidate> controllers_;
  std::vector<Candidate> workers_;
};

Survey Provider::survey(const Spec&, const Strings& names) {
  Survey survey;
  for (const std::string& file : missing_files(spec_.provider.ssh))
    survey.warnings.push_back(file + " does not exist, so your own SSH config applies in its place");
  for (Candidate& host : Preflight(*this, names).run()) {
    for (const std::string& problem : host.report.problems) survey.problems.push_back(host.name + ": " + problem);
    for (const std::string& warning : host.report.warnings) survey.warnings.push_back(host.name + ": " + warning);
    if (host.is_node || host.report.machine.addresses.empty()) continue;
    survey.notes[host.name] = summary_of(host.report);
    const std::scoped_lock lock(mutex_);
    if (host.report.problems.empty()) reports_[host.name] = std::move(host.report);
  }
  if (!survey.problems.empty() || around_.record().site) return survey;
  const Site site = create_network(spec_);
  const std::vector<Endpoint> upstreams = render::dns_upstreams(spec_, site);
  survey.notes[""] =
      fmt::format("MTU {} between nodes; {}; {}", site.mtu.value(),
                  !spec_.dns.corefile.empty() ? "DNS by dns.corefile"
                  : upstreams.empty()         ? "DNS forwards nowhere"
                                              : "DNS forwards to " + join(as_strings(upstreams), " "),
                  spec_.http_proxy.url.empty() ? "no proxy" : "pulls go through " + spec_.http_proxy.url);
  return survey;
}

host::Report Provider::report_on(const std::string& name) {
  for (const bool is_fresh : {false, true}) {
    const Strings problems = is_fresh ? survey(spec_, {name}).problems : Strings{};
    if (!problems.empty()) throw Error(ErrorKind::failed, "{}", join(problems, "\n"));
    const std::scoped_lock lock(mutex_);
    if (reports_.contains(name)) return reports_.at(name);
  }
  throw Error(ErrorKind::failed, "it could not be inspected");
}

// It only decides, from the hosts that have been inspected.
Site Provider::create_network(const Spec&) {
  const std::scoped_lock lock(mutex_);
  Site site{.mtu = spec_.network.mtu};
  for (const auto& [name, group] : wanted_nodes(spec_)) {
    const auto report = reports_.find(name);
    if (report == reports_.end()) continue;
    site.mtu = std::min(site.mtu.value_or(report->second.mtu), report->second.mtu);
    if (site.resolvers.empty()) site.resolvers = report->second.resolvers;
  }
  return site;
}

}  // namespace slipway::ssh
