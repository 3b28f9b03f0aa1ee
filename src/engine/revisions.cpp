#include "engine/revisions.h"

namespace slipway::engine {

bool is_recorded(Operation& operation) {
  const Cluster cluster = operation.cluster();
  return cluster.id.empty() || (operation.world.store.spec(cluster.revision) == operation.spec &&
                                cluster.history.back().assets == cluster.assets);
}

void add_revision(Operation& operation, const std::function<void(Cluster&)>& also) {
  const Request& request = operation.request;
  const int number = operation.cluster().revision + 1;
  const std::string now = operation.world.clock.timestamp();
  operation.world.store.save(number, operation.spec);
  operation.record([&](Cluster& cluster) {
    if (cluster.finishing && !request.options.restoring) {
      cluster.finishing->overtaken = true;
      // Only a whole new spec for a cluster that is up to date shows that the operator has left the restore behind.
      if (request.options.addons && cluster.history.back().outcome == Outcome::applied) cluster.finishing.reset();
    }
    cluster.revision = number;
    cluster.history.push_back(
        {number, now, request.who, request.message, request.restores, Outcome::unfinished, cluster.assets.value()});
    if (also) also(cluster);
  });
}

void note_another_attempt(Operation& operation) {
  const Request& request = operation.request;
  const Cluster known = operation.cluster();
  if (known.id.empty()) return;
  const Revision& last = known.history.back();
  const bool is_news = last.outcome == Outcome::failed || (!request.message.empty() && request.message != last.message);
  if (last.outcome == Outcome::applied || !is_news) return;
  const std::string now = operation.world.clock.timestamp();
  operation.record([&](Cluster& cluster) {
    Revision& latest = cluster.history.back();
    if (latest.earlier.size() == kMostAttempts) latest.earlier.erase(latest.earlier.begin() + 1);
    latest.earlier.push_back({latest.time, latest.who, latest.message, latest.outcome});
    latest.time = now;
    latest.who = request.who;
    if (!request.message.empty()) latest.message = request.message;
    latest.outcome = Outcome::unfinished;
  });
}

std::string prefixed(const std::string& lead, const std::string& message) {
  return message.empty() ? lead : lead + ": " + message;
}

void set_outcome(Operation& operation, Outcome outcome) {
  operation.record([&](Cluster& cluster) {
    if (cluster.history.empty() || cluster.history.back().outcome == Outcome::applied) return;
    cluster.history.back().outcome = outcome;
    if (outcome != Outcome::applied) return;
    cluster.hooks_done.clear();
    // Whoever else completes the revision, `restore` and `recover` have promised that their next run keeps the data.
    if (operation.request.restores != 0) cluster.finishing.reset();
  });
}

const Revision& rollback_target(const Cluster& cluster, std::optional<int> named) {
  const Revision& latest = cluster.history.back();
  // A rollback that did not finish is resumed, and not itself rolled back.
  if (!named && latest.restores != 0 && latest.outcome != Outcome::applied) named = latest.restores;
  const auto found = std::ranges::find(cluster.history, named.value_or(0), &Revision::number);
  const Revision* target = !named                           ? cluster.last_good(latest.number)
                           : found == cluster.history.end() ? nullptr
                                                            : &*found;
  if (target == nullptr) {
    throw Error(ErrorKind::invalid, "cluster {} has no {}", cluster.name,
                named ? fmt::format("revision {}", *named) : "earlier revision that was applied in full")
        .next("`slipway history` lists them");
  }
  if (target->outcome != Outcome::applied) {
    throw Error(ErrorKind::invalid, "revision {} was never applied in full", target->number)
        .next(fmt::format("`slipway history {}` prints its spec, which `slipway apply` takes", target->number));
  }
  return *target;
}

}  // namespace slipway::engine
