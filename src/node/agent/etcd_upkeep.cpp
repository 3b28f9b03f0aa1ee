#include "node/agent/etcd_upkeep.h"

#include "adapters/etcd/upkeep.h"
#include "adapters/os/files.h"
#include "base/error.h"
#include "base/log.h"
#include "core/model/layout.h"
#include "node/agent/etcd_member.h"

namespace slipway::agent {
namespace {

constexpr int64_t kDefaultQuota = int64_t{2} << 30;
// For each member that is ahead in the line, whose agent may be down.
constexpr Duration kLongestTurn = 2min;

int64_t quota_of(const NodeConfig& config) {
  int64_t quota = 0;
  for (const std::string& flag : config.find(component::kEtcd)->argv) {
    if (flag.starts_with("--quota-backend-bytes=")) quota = parse_integer(split(flag, '=').back()).value_or(0);
  }
  return quota > 0 ? quota : quota == 0 ? kDefaultQuota : std::numeric_limits<int64_t>::max();
}

class Upkeep {
 public:
  Upkeep(const NodeConfig& config, std::stop_token stop) : config_(config), stop_(std::move(stop)) {}

  // Nothing while the member is down, which is for its own status to say.
  std::optional<EtcdSpace> measure() {
    usage_ = usage_at(own_.address);
    if (!usage_) return std::nullopt;
    return EtcdSpace{usage_->size, usage_->in_use, quota_, usage_->alarm};
  }

  void tend() {
    if (!usage_) return;
    // An apiserver compacts by way of a write, which the alarm refuses.
    if (usage_->alarm) {
      etcd::compact_history(own_, etcd_credentials(), usage_->revision);
    } else if (!etcd::needs_defragmenting(*usage_, quota_)) {
      return waiting_since_.reset();
    }
    const etcd::Usages members = survey();
    if (is_own_turn(members)) return defragment();
    if (!usage_->alarm || !members.at(name_) || !etcd::has_room(members, quota_)) return;
    log("etcd has room again, so its alarm is cleared");
    etcd::clear_space_alarms(own_, etcd_credentials());
  }

 private:
  std::optional<etcd::Usage> usage_at(const IpAddress& address) const {
    try {
      return etcd::usage({address, own_.port}, etcd_credentials());
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  etcd::Usages survey() const {
    etcd::Usages members = {{name_, usage_at(own_.address)}};
    for (const IpAddress& address : config_.controllers) {
      if (address.str() != name_) members[address.str()] = usage_at(address);
    }
    return members;
  }

  bool is_own_turn(const etcd::Usages& members) {
    const auto place = etcd::place_in_line(members, name_, quota_);
    if (!place) return waiting_since_.reset(), false;
    if (!waiting_since_) waiting_since_ = SteadyClock::now();
    return since(*waiting_since_) >= kLongestTurn * *place;
  }

  // It writes a new file beside the old, and some releases do not survive a disk that fills meanwhile.
  void defragment() {
    waiting_since_.reset();
    if (const int64_t free = os::free_space(layout::kEtcdData); free < 2 * usage_->in_use) {
      throw Error(ErrorKind::failed, "defragmenting needs {} free in {}, which has {}", format_size(2 * usage_->in_use),
                  layout::kEtcdData, format_size(free));
    }
    log("defragmenting etcd, which is {} with {} in use", format_size(usage_->size), format_size(usage_->in_use));
    etcd::defragment(own_, etcd_credentials(), stop_);
    log("defragmented etcd");
  }

  const NodeConfig& config_;
  const std::stop_token stop_;
  const Endpoint own_{IpAddress::loopback(), config_.controller->etcd_client_port};
  const std::string name_ = config_.node.addresses.front().str();
  const int64_t quota_ = quota_of(config_);
  std::optional<etcd::Usage> usage_;
  std::optional<SteadyClock::time_point> waiting_since_;
};

}  // namespace

void keep_etcd(BackgroundTask& task, const NodeConfig& config, Guarded<std::optional<EtcdSpace>>& space) {
  Upkeep upkeep(config, task.stop());
  do {
    space.set(upkeep.measure());
    try {
      upkeep.tend();
      task.succeeded();
    } catch (const Error& error) {
      task.report(error.what());
    }
  } while (sleep_for(5s, task.stop()));
}

}  // namespace slipway::agent
