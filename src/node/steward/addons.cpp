#include "node/steward/addons.h"

#include "adapters/addons/applier.h"
#include "adapters/addons/drift.h"
#include "adapters/addons/secrecy.h"
#include "adapters/kube/follow.h"
#include "adapters/os/fd.h"
#include "base/error.h"
#include "base/log.h"

namespace slipway::steward {
namespace {

using namespace addons;

// So many repairs of one object within that time are a fight, which is then left until the time is up.
constexpr size_t kMostRepairs = 5;
constexpr Duration kFightSpan = 1min;

struct Sighting {
  std::string stamp;
  std::string version;
};

// The metadata of the add-ons' objects in one collection.
class Lookout {
 public:
  Lookout(const std::string& collection, int port, os::Event& changed) : changed_(changed) {
    tasks_.start("watching " + collection, [this, collection, port](BackgroundTask& task) {
      kube::Client client = kube::node_client(port, "steward", task.stop());
      edit([this] { is_listed_ = false, seen_.clear(); });
      const auto put = [this](const std::string& name, const Json& item) {
        edit([&] { seen_[name] = {stamp_of(item), dig_text(item, "/metadata/resourceVersion")}; });
      };
      const auto remove = [this](const std::string& name) { edit([&] { seen_.erase(name); }); };
      const auto settled = [&] {
        edit([this] { is_listed_ = true; });
        task.succeeded();
        changed_.raise();
      };
      kube::list_and_watch(client, owned(collection), {put, remove, settled}, kube::Part::metadata);
    });
  }

  // Empty for an object that is not there, and nothing while that cannot be told.
  std::optional<Sighting> see(const Ref& ref) const {
    const std::scoped_lock lock(mutex_);
    if (!is_listed_) return std::nullopt;
    const auto found = seen_.find(ref.space + "/" + ref.name);
    return found == seen_.end() ? Sighting{} : found->second;
  }
  Strings problems() const { return tasks_.problems(); }

 private:
  void edit(const std::function<void()>& change) {
    const std::scoped_lock lock(mutex_);
    change();
  }

  os::Event& changed_;
  mutable std::mutex mutex_;
  bool is_listed_ = false;
  std::map<std::string, Sighting> seen_;
  BackgroundTasks tasks_;
};

class Warden {
 public:
  Warden(BackgroundTask& task, int port)
      : task_(task), port_(port), client_(kube::node_client(port, "steward", task.stop())) {
    watch_.start("watching add-ons", [this](BackgroundTask& own) {
      kube::Client client = kube::node_client(port_, "steward", own.stop());
      kube::follow<std::string>(
          client, overview_collection(), [](const Json& table) { return dig_text(table, "/data/content"); },
          [&](const auto&) {
            is_stale_ = true;
            changed_.raise();
            own.succeeded();
          });
    });
  }

  void serve() {
    while (!task_.stop().stop_requested()) {
      changed_.clear();
      if (is_stale_.exchange(false)) read_records();
      problems_ = watch_.problems();
      for (const auto& [name, head] : heads_) tend(head);
      for (const auto& [collection, lookout] : lookouts_)
        std::ranges::move(lookout.problems(), std::back_inserter(problems_));
      task_.report(join(problems_, "; "));
      os::wait_readable({changed_.fd()}, {problems_.empty() ? 30s : 2s, task_.stop()});
      // A busy object's events come in bursts.
      sleep_for(200ms, task_.stop());
    }
  }

 private:
  struct History {
    std::string accepted;  // a version that has another stamp, and needed nothing
    std::vector<SteadyClock::time_point> repairs;
    std::string editor;
  };

  void read_records() {
    const Overview overview = Records(client_).overview();
    heads_ = overview.pause || overview.addons.empty() ? std::map<std::string, Head>{} : Records(client_).heads();
    std::erase_if(heads_, [](const auto& head) { return head.second.state != state::kApplied; });
    std::set<std::string> collections;
    for (const auto& [name, head] : heads_) {
      for (const auto& [key, entry] : head.inventory) {
        if (!entry.kept && !entry.address.ref.runs_once()) collections.insert(entry.address.collection());
      }
    }
    std::erase_if(lookouts_, [&](const auto& lookout) { return !collections.contains(lookout.first); });
    for (const std::string& collection : collections) lookouts_.try_emplace(collection, collection, port_, changed_);
    histories_.clear();
  }

  bool is_due(const Head& head, const std::string& key, const Entry& entry) {
    if (entry.kept || entry.address.ref.runs_once()) return false;
    const std::optional<Sighting> seen = lookouts_.at(entry.address.collection()).see(entry.address.ref);
    if (!seen || seen->stamp == entry.stamp) return false;
    History& history = histories_[key];
    if (!seen->version.empty() && seen->version == history.accepted) return false;
    std::erase_if(history.repairs, [](SteadyClock::time_point time) { return since(time) > kFightSpan; });
    if (history.repairs.size() < kMostRepairs) return true;
    problems_.push_back(history.editor.empty()
                            ? fmt::format("{} of {} keeps being deleted", entry.address.ref.str(), head.name)
                            : fmt::format("{} of {} keeps being changed by {}; if that is meant, name it in yieldTo",
                                          entry.address.ref.str(), head.name, history.editor));
    return false;
  }

  void tend(const Head& head) {
    std::vector<const Entry*> due;
    for (const auto& [key, entry] : head.inventory) {
      if (is_due(head, key, entry)) due.push_back(&entry);
    }
    if (due.empty()) return;
    std::ranges::stable_sort(due, {}, [](const Entry* entry) { return wave_of(entry->address.ref); });
    const std::optional<Release> release = Records(client_).release(head.name, head.revisions.back());
    if (!release)
      return problems_.push_back(
          fmt::format("the release of {} has been deleted; `slipway apply` stores it again", head.name));
    Secrecy secrecy;
    secrecy.add(release->hidden);
    const Summary summary = head.summary();
    for (const Entry* entry : due) {
      try {
        // An apply or a pause may have begun, and the watch not have said so yet.
        const Overview now = Records(client_).overview();
        if (now.pause || !now.addons.contains(head.name) || now.addons.at(head.name) != summary) return;
        repair(head, *entry, release->objects.at(entry->index));
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::cancelled) throw;
        problems_.push_back(fmt::format("{} of {} cannot be put back: {}", entry->address.ref.str(), head.name,
                                        secrecy.scrub(error.what())));
      }
    }
  }

  void repair(const Head& head, const Entry& entry, const Json& object) {
    History& history = histories_[entry.address.ref.key()];
    const Json live = client_.find(entry.address.path());
    const std::string owner = label_of(live, kOwnerLabel);
    const auto other = heads_.find(owner);
    const bool is_handed_over = owner != head.name && !owner.empty() &&
                                (other == heads_.end() ? Records(client_).head(owner).has_value()
                                                       : other->second.inventory.contains(entry.address.ref.key()));
    history.accepted = dig_text(live, "/metadata/resourceVersion");
    if (is_handed_over || !dig(live, "/metadata/deletionTimestamp").is_null()) return;
    const std::string before = std::exchange(history.accepted, "");
    if (live.is_null()) ensure_namespace(client_, head.settings);
    const Json applied = client_.apply_at(
        entry.address.path(), yielding(as_applied(object, entry, head.name), live, head.settings.yield_to), kManager);
    history.accepted = dig_text(applied, "/metadata/resourceVersion");
    if (history.accepted == before) return;
    history.repairs.push_back(SteadyClock::now());
    history.editor = last_editor(live);
    log("add-on {}: put back {}, {}", head.name, entry.address.ref.str(),
        live.is_null() ? "which was deleted" : "after an edit by " + history.editor);
  }

  BackgroundTask& task_;
  int port_;
  kube::Client client_;
  os::Event changed_;
  std::atomic<bool> is_stale_ = false;
  std::map<std::string, Head> heads_;  // those that are to be kept as they are
  std::map<std::string, History> histories_;
  Strings problems_;
  std::map<std::string, Lookout> lookouts_;
  BackgroundTasks watch_;
};

}  // namespace

void keep_addons(BackgroundTask& task, int api_proxy_port) { Warden(task, api_proxy_port).serve(); }

}  // namespace slipway::steward
