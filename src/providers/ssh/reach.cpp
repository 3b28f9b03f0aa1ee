// The ways into a node: its host's login, or else a tunnel from another host to its agent.
#include "base/error.h"
#include "providers/ssh/provider.h"

namespace slipway::ssh {
namespace {

// One of a limited number, while it lives.
class Turn {
 public:
  Turn(std::counting_semaphore<kAtOnce>& turns, Duration patience) : turns_(turns) {
    if (!turns_.try_acquire_for(patience))
      throw Error(ErrorKind::unavailable, "others that were begun earlier have not ended");
  }
  Turn(const Turn&) = delete;
  ~Turn() { turns_.release(); }

 private:
  std::counting_semaphore<kAtOnce>& turns_;
};

}  // namespace

Connection* Provider::find(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  const auto host = hosts_.find(name);
  if (host == hosts_.end()) return nullptr;
  std::unique_ptr<Connection>& made = connections_[name];
  if (!made)
    made = std::make_unique<Connection>(spec_.provider.ssh, host->second,
                                        sockets_.path() / std::to_string(connections_.size() + forgotten_.size()));
  return made.get();
}

Connection& Provider::connection(const std::string& name) {
  Connection* found = find(name);
  if (found != nullptr) return *found;
  const std::scoped_lock lock(mutex_);
  throw Error(ErrorKind::invalid, "{}", lacking_.contains(name) ? lacking_.at(name) : "the spec lists no host " + name);
}

void Provider::lack(const std::string& name, const std::string& why) {
  forget(name);
  const std::scoped_lock lock(mutex_);
  lacking_[name] = why;
}

void Provider::forget(const std::string& name) {
  Connection* old = nullptr;
  {
    const std::scoped_lock lock(mutex_);
    hosts_.erase(name);
    reports_.erase(name);
    tunnel_failures_.erase(name);
    if (auto made = connections_.extract(name)) old = forgotten_.emplace_back(std::move(made.mapped())).get();
  }
  if (old != nullptr) old->close();
}

RosterEntry Provider::node(const std::string& name) const {
  const Cluster cluster = around_.record();
  const RosterEntry* entry = cluster.find_node(name);
  if (entry == nullptr) throw Error(ErrorKind::failed, "{} is not in the roster", name);
  return *entry;
}

// Those that have failed go last, and before them any that is not logged in to, since that may take long.
os::Fd Provider::through_a_host(const Endpoint& target, const Deadline& deadline) {
  const Cluster cluster = around_.record();
  std::vector<RosterEntry> nodes = cluster.roster;
  // A controller that is no member may have been left behind by a recovery, with a list of others like it.
  std::ranges::stable_sort(nodes, {}, [&](const RosterEntry& node) {
    const bool serves = cluster.etcd_members.empty() || cluster.etcd_members.contains(node.name);
    return node.role == Role::worker ? 1 : serves ? 0 : 2;
  });
  std::vector<std::pair<int, Connection*>> ways;
  for (const RosterEntry& node : nodes) {
    Connection* way = ways.size() < kAtOnce ? find(node.name) : nullptr;
    if (way == nullptr) continue;
    const bool is_open = way->is_open();
    const std::scoped_lock lock(mutex_);
    ways.emplace_back(2 * tunnel_failures_[node.name] + (is_open ? 0 : 1), way);
  }
  std::ranges::stable_sort(ways, {}, &std::pair<int, Connection*>::first);
  const Turn turn(tunnels_, deadline.remaining());
  std::string failure = "no node is a host of the spec";
  for (size_t i = 0; i < ways.size() && (i == 0 || !deadline.passed()); ++i) {
    Connection& way = *ways[i].second;
    try {
      return way.dial(target, i + 1 == ways.size()
                                  ? deadline
                                  : Deadline(std::max<Duration>(deadline.remaining() / 2, 4s), deadline.stop()));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unavailable) throw;
      // Every other way would get the same answer.
      if (!target.address.is_loopback() && error.cause() == Cause::connection_refused &&
          contains(error.what(), target.str()))
        throw;
      failure = error.what();
      const std::scoped_lock lock(mutex_);
      ++tunnel_failures_[way.host().name];
    }
  }
  throw Error(ErrorKind::unavailable, "{}", failure);
}

os::Fd Provider::connect(const RosterEntry& node, const Deadline& deadline) {
  if (Connection* own = find(node.name)) return own->dial({IpAddress::loopback(), kAgentPort}, deadline);
  return through_a_host({node.addresses.front(), kAgentPort}, deadline);
}

os::Fd Provider::connect_api(const Deadline& deadline) {
  return through_a_host({IpAddress::loopback(), spec_.discovery.api_port}, deadline);
}

void Provider::stage(const std::string& name, const std::vector<ports::StagedFile>& files) {
  const Turn turn(uploads_, 24h);
  around_.agents().stage(node(name), files);
}

std::string Provider::run(const std::string& name, const Strings& argv, Duration limit) {
  return with_context("`" + argv.front() + "`", [&] {
    if (Connection* own = find(name)) {
      const auto session = own->start(argv);
      return converse(*session, "", limit);
    }
    const os::Output output = around_.agents().run(node(name), argv, limit);
    if (output.code != 0)
      throw Error(ErrorKind::failed, "it exited with status {}: {}", output.code, last_line(output.out + output.err));
    return output.out;
  });
}

int Provider::exec(const std::string& name, const Strings& argv) {
  if (Connection* own = find(name)) return own->exec(argv);
  const os::Output output = around_.agents().run(node(name), argv, 1h);
  os::write_all(1, output.out, "the output");
  os::write_all(2, output.err, "the output");
  return output.code;
}

bool Provider::read(const std::string& name, const os::Path& file, const std::function<void(std::string_view)>& take) {
  // The first byte says whether there is such a file.
  const std::string text =
      run(name, {"sh", "-c", R"(if [ -e "$1" ]; then echo; exec tail -c 32M "$1"; fi)", "sh", file}, 10min);
  if (!text.empty()) take(std::string_view(text).substr(1));
  return !text.empty();
}

}  // namespace slipway::ssh
