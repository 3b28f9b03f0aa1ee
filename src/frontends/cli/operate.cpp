// operate, which `slipway serve` runs for each order. It is no part of the interface.
//
// It reads the order on stdin, writes each event to stderr as a line of JSON, and its result to stdout.
#include "adapters/store/pools.h"
#include "app/backups/backups.h"
#include "app/status/reports.h"
#include "base/json.h"
#include "base/redact.h"
#include "core/codec/codec.h"
#include "core/spec/withheld.h"
#include "engine/change.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"
#include "frontends/cli/plan_view.h"
#include "frontends/cli/target.h"
#include "frontends/server/child.h"

namespace slipway::cli {
namespace {

namespace kind = server::kind;
using server::Order;

// Readers see the events, and may not see the spec, so its secret parts are masked in them.
class EventStream : public ports::Progress {
 public:
  void withhold(const Spec& spec) {
    for (std::string& line : spec::withheld_lines(spec)) withheld_.push_back(std::move(line));
  }
  std::string masked(const std::string& text) const { return printable(mask(text, withheld_)); }

  // One event for each line of the text.
  void emit(const char* level, const std::string& subject, const std::string& text, Json event = Json::object()) const {
    for (const std::string& line : split(trim(text), '\n')) {
      event.update({{"level", level}, {"subject", subject}, {"text", masked(line)}});
      if (!trim(line).empty()) print_note(compact(event) + "\n");
    }
  }

  void update(const std::string& subject, const std::string& activity) override {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(activities_[subject], activity) != activity) emit("progress", subject, activity);
  }
  void warn(const std::string& warning) override { emit("warning", "", warning); }
  void relay(const std::string& subject, const std::string& output) override { emit("note", subject, output); }

 private:
  std::mutex mutex_;
  StringMap activities_;
  Strings withheld_;
};

// Whoever made the order has said all that they are going to.
class OrderApproval : public engine::Approver {
 public:
  OrderApproval(const Order& order, const EventStream& events) : order_(order), events_(events) {}

  engine::Consent consent() const override {
    return {.unattended = true, .allow_delete = order_.allow_delete, .named = order_.may_delete};
  }

  void review(const engine::Operation&, const Plan& plan) override {
    // Readers see this, and the spec's edits and an add-on's changes may hold its values.
    Plan outline = plan;
    outline.warnings.clear();
    for (std::string& edit : outline.edits) edit = edit.substr(0, edit.find(": "));
    for (Step& step : outline.steps) step.details.clear();
    events_.emit("note", "", plan_text(order_.cluster, outline));
    for (const std::string& warning : plan.warnings) events_.emit("warning", "", warning);
  }

  void confirm(const std::string& question) override {
    throw Error(ErrorKind::invalid, "nobody can be asked: {}", question);
  }

  std::string how_to_allow(const Deletions& deletions) const override {
    Strings keys;
    for (const Deletion& deletion : deletions) keys.push_back(deletion.key());
    return fmt::format("plan it again, and name {} in allowDelete", join(keys, ", "));
  }

  void approved() override { app::stop_gently_on_signals(); }

 private:
  const Order& order_;
  const EventStream& events_;
};

engine::Request request_of(const Order& order, const std::vector<Spec>& specs) {
  engine::Request request{.who = order.who, .message = order.reason};
  if (is_one_of(order.kind, {kind::kDelete, kind::kRotate})) return request;
  if (!specs.empty()) request.spec = specs.front();
  request.options = {.only = order.only, .addons = !order.task};
  for (const std::string& key : order.may_delete) {
    const std::string name = key.substr(key.find('/') + 1);
    if (key == Deletion{Deletion::Kind::volume, name}.key()) request.options.delete_volumes.push_back(name);
  }
  request.decided_on = order.revision;
  request.headcount = order.headcount;
  return request;
}

engine::Intent intent_of(const Order& order, const std::vector<Spec>& specs) {
  using namespace engine::intent;
  if (order.task)
    return is_one_of(order.task->kind, task::kRepairs) ? engine::Intent(Repair{*order.task}) : Autoscale{*order.task};
  if (order.kind == kind::kDelete)
    return Destroy{is_one_of("--volumes=delete", order.options), is_one_of("--force", order.options), true};
  if (order.kind == kind::kRotate) return Rotate{.subjects = {subject::kAuthorities}, .restart_pods = true};
  if (order.kind != kind::kResize) return Apply{};
  return Resize{order.nodes, specs.size() > 1 ? std::optional(specs.back()) : std::nullopt};
}

// A cluster that never had a record may have secrets, keys or hosts. Returns false if it has a record after all.
bool forget_unmade_cluster(const store::Location& root, const std::string& name) {
  store::ClusterStore store(root, name);
  store.lock("serve");
  if (store.cluster()) return false;
  const auto documents = store::open_documents(root);
  if (!store::read_pools(*documents).by_name.empty())
    store::change_pools(*documents, [&](store::Pools& pools) { pools.release(name); });
  store.erase();
  return true;
}

void print_plan(const engine::Operation&, const Plan& plan) {
  Json result = plan_json(plan);
  for (size_t i = 0; i < plan.steps.size(); ++i) result["steps"][i]["deletes"] = engine::needs_consent(plan.steps[i]);
  result.update({{"warnings", plan.warnings}, {"blockers", plan.blockers}});
  print(compact(result));
}

int carry_out(const Arguments& arguments, const Order& order, EventStream& events) {
  const store::Location root = store_root(arguments);
  const auto cluster = store::ClusterStore(root, order.cluster).cluster();
  if (!order.cluster_id.empty() && (cluster ? cluster->id != order.cluster_id : order.kind != kind::kDelete))
    throw Error(ErrorKind::invalid, "the cluster no longer exists");
  if (order.kind == kind::kDelete && !cluster && forget_unmade_cluster(root, order.cluster)) return 0;
  if (order.kind == kind::kJoin) {
    Strings words = {"token", "create", "--state", arguments.text("state"), "-c", order.cluster, "-o", "json"};
    words.insert(words.end(), order.options.begin(), order.options.end());
    return dispatch(words);
  }

  app::Workspace workspace(root, order.cluster, events);
  workspace.serve(order.project);
  // A deletion needs no spec, so nothing about one may stop it.
  const std::vector<Spec> specs = order.kind == kind::kDelete ? std::vector<Spec>{} : server::specs_of(order);
  for (const Spec& wanted : specs) events.withhold(wanted);
  if (cluster && order.kind != kind::kDelete) events.withhold(workspace.spec());
  if (order.kind == kind::kBackup) {
    print(compact(app::backup_json(app::create_backup(workspace, ""))));
  } else if (order.kind == kind::kPlan) {
    engine::preview(workspace, request_of(order, specs), print_plan);
  } else {
    OrderApproval approver(order, events);
    engine::change(workspace, "serve: " + order.kind, intent_of(order, specs), request_of(order, specs), approver);
  }
  return 0;
}

int operate(const Arguments& arguments) {
  EventStream events;
  try {
    return carry_out(arguments, decode_stored<Order>(os::read_file("/dev/stdin"), "the order"), events);
  } catch (const Error& error) {
    events.emit("error", "", server::for_tenants(error),
                {{"next", events.masked(error.next_step())}, {"nodes", error.nodes()}});
    return exit_status(error);
  } catch (const std::exception& error) {
    events.emit("error", "", error.what());
    return 1;
  }
}

}  // namespace

Command operate_command() { return {"operate", "", {}, operate}; }

}  // namespace slipway::cli
