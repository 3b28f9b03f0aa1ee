#include "node/agent/era.h"

#include <csignal>
#include <mutex>

#include "adapters/os/socket.h"
#include "adapters/protocol/api.h"
#include "adapters/supervisor/supervisor.h"
#include "base/error.h"
#include "base/log.h"
#include "base/parallel.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "node/host/state_file.h"

namespace slipway::agent {
namespace {

std::mutex era_mutex;

os::Path era_file() { return layout::kData + "/era.json"; }

StringMap read_eras() { return host::read_state<StringMap>(era_file()).value_or(StringMap{}); }

int64_t era_of(const std::string& what) { return parse_integer(read_eras()[what]).value_or(0); }

void raise(const std::string& what, int64_t era) {
  const std::scoped_lock lock(era_mutex);
  if (era <= era_of(what)) return;
  StringMap eras = read_eras();
  eras[what] = std::to_string(era);
  host::write_state(era_file(), encode_stored(eras));
}

// 0 if it does not answer. Its certificate must have its name, so a worker at its address cannot speak for it.
int64_t ask_era(const RosterEntry& node, const http::TlsContext& tls, const std::stop_token& stop) {
  const auto connect = [&](const Deadline& deadline) {
    return os::connect_tcp({node.addresses.front(), kAgentPort}, deadline);
  };
  try {
    http::Client client({node.name, kAgentPort, tls, connect});
    return parse_integer(decode<StringMap>(protocol::call(client, protocol::kEra, {2s, stop}))["era"]).value_or(0);
  } catch (const Error&) {
    return 0;
  }
}

}  // namespace

int64_t latest_era() { return era_of("latest"); }
void hear_of_era(int64_t era) { raise("latest", era); }
void note_data_era(int64_t era) { raise("data", era); }

bool is_left_behind(const NodeConfig& config) {
  return config.controller && (latest_era() > config.era || era_of("data") != config.era);
}

void watch_era(BackgroundTask& task, const NodeConfig& config, const std::function<void()>& later) {
  std::vector<RosterEntry> others = config.controller->roster;
  std::erase_if(
      others, [&](const RosterEntry& node) { return node.role != Role::controller || node.name == config.node.name; });
  if (others.empty()) return;
  const http::TlsContext tls = http::TlsContext::client({os::read_file(layout::authority(authority::kAgents))});
  do {
    parallel_for(others.size(), [&](size_t i) {
      const int64_t era = ask_era(others[i], tls, task.stop());
      if (era <= std::max(config.era, latest_era())) return;
      log("{} says that etcd was founded anew, so this control plane stops", others[i].name);
      hear_of_era(era);
      later();
    });
    task.succeeded();
  } while (sleep_for(5s, task.stop()));
}

void cut_off_api() {
  for (const std::string& name : component::kApiAndItsClients) {
    if (const auto process = supervisor::recorded_process(layout::kProcesses, name)) process->signal(SIGKILL);
  }
}

}  // namespace slipway::agent
