#include "adapters/addons/installer.h"

#include "adapters/addons/drift.h"
#include "adapters/addons/hooks.h"
#include "adapters/addons/pruning.h"
#include "adapters/addons/readiness.h"
#include "base/encoding.h"
#include "base/error.h"

namespace slipway::addons {
namespace {

constexpr size_t kKeptRevisions = 10;

bool is_unchanged(const Entry& entry, const Entry& old) { return !old.stamp.empty() && old.digest == entry.digest; }

class Installer {
 public:
  Installer(Applier& applier, const std::string& name, const Goal& goal, const std::set<std::string>& claims)
      : applier_(applier), records_(applier.client), goal_(goal), claims_(claims) {
    applier_.retry([&] { head_ = records_.head(name).value_or(Head{name}); });
  }

  void install() {
    begin_revision();
    const Release& release = *goal_.release;
    const bool runs_hooks = head_.settled != head_.revisions.back().number;
    const std::string event = head_.settled == 0 ? "install" : "upgrade";
    try {
      apply_wave(Wave::definitions);
      applier_.retry([&] { ensure_namespace(applier_.client, head_.settings); });
      applier_.await(std::exchange(applied_, {}));
      if (runs_hooks) hooks(release, "pre-" + event);
      for (const Wave wave : {Wave::settings, Wave::workloads, Wave::admission, Wave::custom}) apply_wave(wave);
      if (goal_.awaits_readiness) applier_.await(applied_);
      for (const auto& [key, stamp] : running_) head_.inventory.at(key).stamp = stamp;
      if (runs_hooks) hooks(release, "post-" + event);
      prune();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::failed) note_failure();
      throw;
    }
    head_.settled = head_.revisions.back().number;
    head_.hooks_done.clear();
    save(state::kApplied);
    applier_.retry([&] { records_.sweep(head_); });
    applier_.pacing.say("ready");
  }

  void remove() {
    if (head_.revisions.empty()) return;
    std::optional<Release> release;
    if (runs_delete_hooks(head_, claims_, goal_.purge))
      applier_.retry([&] { release = records_.release(head_.name, head_.revisions.back()); });
    if (head_.state != state::kRemoved) save(state::kRemoving);
    if (release) hooks(*release, "pre-delete");
    prune();
    if (release) hooks(*release, "post-delete");
    head_.settled = 0;
    head_.hooks_done.clear();
    save(state::kRemoved);
    if (head_.inventory.empty()) applier_.retry([&] { records_.erase(head_.name); });
    applier_.pacing.say("removed");
  }

 private:
  void save(const char* now = nullptr) {
    if (now != nullptr) head_.state = now;
    applier_.retry([&] { records_.save(head_); });
  }

  void note_failure() {
    head_.state = state::kFailed;
    try {
      records_.save(head_);
    } catch (const Error&) {
      // It stays unfinished, which is taken up in the same way.
    }
  }

  void hooks(const Release& release, const std::string& event) {
    run_hooks(applier_, head_, release, event, [this] { save(); });
  }

  void begin_revision() {
    Revision next = goal_.revision;
    applier_.retry([&] { next.parts = records_.store(head_.name, *goal_.release); });
    const bool was_leaving = head_.state == state::kRemoving || head_.state == state::kRemoved;
    if (head_.revisions.empty() || was_leaving) head_.nonce = to_hex(random_bytes(4));
    if (!head_.revisions.empty() && head_.revisions.back().digest == next.digest && !was_leaving) {
      next.number = head_.revisions.back().number;
      head_.revisions.pop_back();
    } else {
      next.number = head_.revisions.empty() ? 1 : head_.revisions.back().number + 1;
      head_.hooks_done.clear();
    }
    head_.revisions.push_back(std::move(next));
    // A run of failures does not push out the last one that worked.
    if (head_.revisions.size() > kKeptRevisions)
      head_.revisions.erase(head_.revisions.begin() + (head_.revisions.front().number == head_.settled ? 1 : 0));
    head_.settings = goal_.settings;
    save(state::kApplying);
  }

  void apply_wave(Wave wave) {
    const std::vector<Json>& objects = goal_.release->objects;
    std::vector<Entry> entries;
    for (size_t i = 0; i < objects.size(); ++i) {
      if (wave_of(ref_of(objects[i])) == wave)
        entries.push_back({applier_.locate(objects[i], head_.settings.space), i, digest_of(objects[i])});
    }
    if (entries.empty()) return;
    applier_.pacing.say("applying " + count_of(entries.size(), "object"));
    std::vector<Json> lives(entries.size());
    applier_.for_each(entries.size(), [&](size_t i) {
      applier_.retry([&] { lives[i] = applier_.client.find(entries[i].address.path()); });
    });

    std::vector<Entry> earlier;
    for (size_t i = 0; i < entries.size(); ++i) {
      const std::string key = entries[i].address.ref.key();
      const Entry& old = earlier.emplace_back(head_.inventory.contains(key) ? head_.inventory.at(key) : Entry{});
      const bool is_foreign = !lives[i].is_null() && old.stamp.empty() && label_of(lives[i], kOwnerLabel).empty();
      entries[i].adopted = old.adopted || is_foreign || !note_of(lives[i], kAdoptedNote).empty();
      head_.inventory.emplace(key, entries[i]);
      given_.insert(key);
    }
    save();
    applier_.for_each(entries.size(), [&](size_t i) { entries[i].stamp = send(entries[i], earlier[i], lives[i]); });
    for (size_t i = 0; i < entries.size(); ++i) {
      Entry& entry = entries[i];
      const bool has_run = entry.address.ref.runs_once() && is_unchanged(entry, earlier[i]) && !has_failed(lives[i]);
      if (!has_run) applied_.push_back(entry.address);
      if (!has_run && entry.address.ref.runs_once()) running_[entry.address.ref.key()] = std::exchange(entry.stamp, "");
      head_.inventory[entry.address.ref.key()] = entry;
    }
    save();
  }

  // Returns its stamp.
  std::string send(const Entry& entry, const Entry& old, Json live) {
    const Address& address = entry.address;
    const bool is_intact = !old.stamp.empty() && stamp_of(live) == old.stamp;
    const bool is_same = is_unchanged(entry, old);
    if (is_same && (address.ref.runs_once() ? !has_failed(live) : is_intact)) return old.stamp;
    // A Job's pods cannot change, so a new one takes its place.
    const bool is_spent = address.ref.runs_once() && !live.is_null() && !entry.adopted &&
                          (has_failed(live) || note_of(live, kDigestNote) != entry.digest);
    if (is_spent || !dig(live, "/metadata/deletionTimestamp").is_null()) {
      applier_.remove(address, dig_text(live, "/metadata/uid"));
      live = nullptr;
    }
    const Json wanted = as_applied(goal_.release->objects[entry.index], entry, head_.name);
    if (!live.is_null() && !is_same && !is_intact && !old.stamp.empty()) take_back_dropped(wanted, old, live);
    return stamp_of(applier_.apply(address, yielding(wanted, live, head_.settings.yield_to)));
  }

  // A field that someone has edited is theirs, and would stay though the release drops it.
  void take_back_dropped(const Json& wanted, const Entry& old, const Json& live) {
    const std::optional<Release>& release = settled_release();
    if (!release || old.index >= release->objects.size() || digest_of(release->objects[old.index]) != old.digest)
      return;
    const Json both = with_dropped(wanted, as_applied(release->objects[old.index], old, head_.name));
    try {
      if (both != wanted)
        applier_.client.apply_at(old.address.path(), yielding(both, live, head_.settings.yield_to), kManager);
    } catch (const Error&) {
      // The old fields and the new may exclude each other.
    }
  }

  const std::optional<Release>& settled_release() {
    std::call_once(settled_read_, [&] {
      const auto revision = std::ranges::find(head_.revisions, head_.settled, &Revision::number);
      if (revision != head_.revisions.end())
        applier_.retry([&] { settled_ = records_.release(head_.name, *revision); });
    });
    return settled_;
  }

  void prune() {
    if (head_.inventory.size() == given_.size()) return;
    Kinds kinds;
    applier_.retry([&] { kinds = Kinds::discover(applier_.client); });
    Judge judge(applier_.client, kinds, claims_);
    std::map<Wave, std::vector<Verdict>, std::greater<>> doomed;
    for (auto item = head_.inventory.begin(); item != head_.inventory.end();) {
      Entry& entry = item->second;
      Verdict verdict{Verdict::Fate::keep};
      if (!given_.contains(item->first)) {
        applier_.retry([&] { verdict = judge.judge(head_, entry, goal_.purge, given_.empty()); });
        entry.kept = verdict.fate == Verdict::Fate::keep;
      }
      if (verdict.fate == Verdict::Fate::remove) doomed[wave_of(entry.address.ref)].push_back(verdict);
      item = verdict.fate == Verdict::Fate::forget ? head_.inventory.erase(item) : std::next(item);
    }
    // A finalizer needs its operator, which goes in a later wave.
    for (const auto& [wave, list] : doomed) {
      const std::vector<Verdict>& verdicts = list;
      applier_.pacing.say("deleting " + count_of(verdicts.size(), "object"));
      applier_.for_each(verdicts.size(), [&](size_t i) { applier_.remove(verdicts[i].address, verdicts[i].uid); });
      for (const Verdict& verdict : verdicts) head_.inventory.erase(verdict.address.ref.key());
    }
  }

  Applier& applier_;
  Records records_;
  const Goal& goal_;
  const std::set<std::string>& claims_;
  Head head_;
  std::set<std::string> given_;  // the keys of the release's objects so far
  std::vector<Address> applied_;
  StringMap running_;  // the stamps of Jobs and Pods, which they get only once they are seen to succeed
  std::once_flag settled_read_;
  std::optional<Release> settled_;
};

}  // namespace

void install_or_remove(Applier& applier, const std::string& name, const Goal& goal,
                       const std::set<std::string>& claims) {
  Installer installer(applier, name, goal, claims);
  goal.release ? installer.install() : installer.remove();
}

}  // namespace slipway::addons
