// pool set, list and remove.
#include <set>

#include "adapters/store/pools.h"
#include "app/files/spec_files.h"
#include "base/error.h"
#include "base/json.h"
#include "core/spec/names.h"
#include "core/spec/other_files.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"
#include "frontends/cli/target.h"

namespace slipway::cli {
namespace {

// A creation that was cut short before it had a record has left hosts lent to nobody.
void change(const Arguments& arguments, const std::function<void(store::Pools&)>& edit) {
  const store::Location root = store_root(arguments);
  store::change_pools(*store::open_documents(root), [&](store::Pools& pools) {
    std::set<std::string> borrowers;
    for (const auto& [name, pool] : pools.by_name) {
      for (const store::PoolHost& entry : pool.hosts) {
        if (!entry.cluster.empty() && (entry.node_id.empty() || !entry.unwiped.empty()))
          borrowers.insert(entry.cluster);
      }
    }
    for (const std::string& name : borrowers) {
      store::ClusterStore cluster(root, name);
      if (!cluster.lock_holder() && !cluster.cluster()) pools.release(name);
    }
    edit(pools);
  });
}

int set(const Arguments& arguments) {
  const spec::PoolFile file = spec::load_pool(app::read_source(arguments.text("file")));
  change(arguments, [&](store::Pools& pools) { pools.set(file.name, file.hosts); });
  print_result(arguments, {{"name", file.name}, {"hosts", file.hosts.size()}},
               fmt::format("Pool {} has {}.\n", file.name, count_of(file.hosts.size(), "host")));
  return 0;
}

int list(const Arguments& arguments) {
  Json hosts = Json::array();
  std::vector<Strings> rows = {{"POOL", "HOST", "ADDRESS", "STATE", "CLUSTER", "NODE", "KEPT FOR"}};
  for (const store::Pools pools = store::read_pools(*store::open_documents(store_root(arguments)));
       const auto& [name, pool] : pools.by_name) {
    for (const store::PoolHost& entry : pool.hosts) {
      const std::string state = !entry.cluster.empty() ? "lent" : entry.unwiped.empty() ? "free" : "unwiped";
      const std::string keeper = entry.cluster.empty() ? entry.keeper() : "";
      rows.push_back({name, entry.host.name, entry.host.address, state, entry.cluster, entry.node, keeper});
      hosts.push_back({{"pool", name},
                       {"name", entry.host.name},
                       {"address", entry.host.address},
                       {"state", state},
                       {"cluster", entry.cluster},
                       {"node", entry.node},
                       {"keptFor", keeper}});
    }
  }
  print_result(arguments, hosts, hosts.empty() ? "" : table(rows));
  if (hosts.empty() && !arguments.has("output"))
    print_note("No pool has a host. `slipway pool set -f FILE` makes one.\n");
  return 0;
}

int reinstalled(const Arguments& arguments) {
  const std::string pool = spec::canonical_name("pool name", arguments.text("POOL"));
  const std::string host = lower(trim(arguments.text("HOST")));
  change(arguments, [&](store::Pools& pools) { pools.note_reinstalled(pool, host); });
  print_result(arguments, {{"pool", pool}, {"name", host}}, fmt::format("Any project may now draw {}.\n", host));
  return 0;
}

int remove(const Arguments& arguments) {
  const std::string name = spec::canonical_name("pool name", arguments.text("NAME"));
  change(arguments, [&](store::Pools& pools) {
    pools.named(name);
    pools.set(name, {});
    pools.by_name.erase(name);
  });
  print_result(arguments, {{"name", name}}, fmt::format("Removed pool {}. Its hosts were not touched.\n", name));
  return 0;
}

}  // namespace

std::vector<Command> pool_commands() {
  return {{"pool", "Keep hosts for counted groups to draw from"},
          {"pool set",
           "Make a pool, or replace its list of hosts",
           {{"-f,--file", "A file of kind HostPool", Takes::file, true}},
           set},
          {"pool list", "List the pools' hosts, and who has each", {}, list},
          {"pool reinstalled",
           "Say that a free host has been reinstalled, so that any project may draw it",
           {{"POOL", "The pool", Takes::text, true}, {"HOST", "The host's name in it", Takes::text, true}},
           reinstalled},
          {"pool remove", "Remove a pool that has lent no host", {{"NAME", "The pool", Takes::text, true}}, remove}};
}

}  // namespace slipway::cli
