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
    cluster.revision = number;
    cluster.history.push_back(
        {number, now, request.who, request.message, request.restores, Outcome::unfinished, cluster.assets.value()});
    if (also) also(cluster);
  });
}

void set_outcome(Operation& operation, Outcome outcome) {
  operation.record([&](Cluster& cluster) {
    if (cluster.history.empty() || cluster.history.back().outcome == Outcome::applied) return;
    cluster.history.back().outcome = outcome;
    if (cluster.history.back().message.empty()) cluster.history.back().message = operation.request.message;
    if (outcome == Outcome::applied) cluster.hooks_done.clear();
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
