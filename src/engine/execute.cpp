#include "engine/execute.h"

#include "base/trace.h"
#include "engine/steps/steps.h"

namespace slipway::engine {
namespace {

using Perform = void (*)(Operation&, const Step&);

const std::map<Action, Perform> kPerformers = {
    {Action::fetch_assets, fetch_assets},
    {Action::create_keys, create_keys},
    {Action::change_cloud, change_cloud},
    {Action::create_network, create_network},
    {Action::start_network, start_network},
    {Action::create_machine, create_machine},
    {Action::start_machine, start_machine},
    {Action::enroll_node, enroll_node},
    {Action::expose_api, expose_api},
    {Action::configure_node, configure_node},
    {Action::bootstrap_etcd, bootstrap_etcd},
    {Action::apply_manifests, apply_manifests},
    {Action::enforce_policies, enforce_policies},
    {Action::label_node, label_node},
    {Action::settle_node, settle_node},
    {Action::upgrade_agent, upgrade_agent},
    {Action::stage_assets, stage_assets},
    {Action::snapshot_etcd, snapshot_etcd},
    {Action::run_hook, run_hook},
    {Action::forget_node, forget_node},
    {Action::join_etcd, join_etcd},
    {Action::leave_etcd, leave_etcd},
    {Action::update_etcd, update_etcd},
    {Action::update_apiserver, update_apiserver},
    {Action::update_control_plane, update_control_plane},
    {Action::update_node, update_node},
    {Action::roll_node, roll_node},
    {Action::remove_node, remove_node},
    {Action::replace_node, replace_node},
    {Action::move_node, move_node},
    {Action::rotate_keys, rotate_keys},
    {Action::apply_addon, change_addon},
    {Action::remove_addon, change_addon},
    {Action::restart_node, restart_node},
    {Action::reboot_node, reboot_node},
    {Action::drain_node, drain_node},
    {Action::uncordon_node, uncordon_node},
    {Action::release_node, release_node},
    {Action::lease_host, lease_host},
    {Action::wipe_host, wipe_host},
    {Action::return_host, return_host},
    {Action::restore_keys, restore_keys},
    {Action::record_restore, record_restore},
    {Action::stop_control_plane, stop_control_plane},
    {Action::copy_etcd_data, copy_etcd_data},
    {Action::send_snapshot, send_snapshot},
    {Action::replace_etcd_ca, replace_etcd_ca},
    {Action::switch_etcd_data, switch_etcd_data},
    {Action::start_etcd, start_etcd},
    {Action::start_api, start_api},
    {Action::reconcile_objects, reconcile_objects},
    {Action::save_last_backup, save_last_backup},
    {Action::empty_cloud, empty_cloud},
    {Action::destroy_machines, destroy_machines},
    {Action::return_all_hosts, return_all_hosts},
    {Action::erase_cluster, erase_cluster},
    {Action::start_rotation, start_rotation},
    {Action::stop_machine, stop_machine},
    {Action::stop_cluster, stop_cluster},
    {Action::reset_host, reset_host},
    // It stands for a plan of its own, which can be made only once the API is back.
    {Action::finish_restore, [](Operation&, const Step&) {}},
    // Every apply records its spec before its first step.
    {Action::record_spec, [](Operation&, const Step&) {}},
};

void run_step(Operation& operation, const Step& step) {
  ports::Store& store = operation.world.store;
  operation.stop_if_asked();
  const trace::Span span(action_name(step.action), step.target);
  // That one only fills the cache.
  if (step.action != Action::fetch_assets) operation.approval->is_used = true;
  store.journal("begin", action_name(step.action), step.target);
  try {
    kPerformers.at(step.action)(operation, step);
  } catch (Error& error) {
    if (step.is_for_addon()) {
      error.add_context("add-on " + step.target);
    } else if (step.target != operation.spec.name && step.action != Action::run_hook) {
      error.add_node(step.target);
    }
    store.journal("fail", action_name(step.action), step.target);
    throw;
  }
  // The journal has gone with the rest.
  if (step.action != Action::erase_cluster) store.journal("end", action_name(step.action), step.target);
}

}  // namespace

void execute(Operation& operation, const Plan& plan) {
  operation.approval->check(plan);
  operation.plan_is_stale = false;
  operation.world.machines.set_timeout(operation.request.patience);
  for (auto first = plan.steps.begin(); first != plan.steps.end() && !operation.plan_is_stale;) {
    const auto end =
        std::find_if(first, plan.steps.end(), [&](const Step& step) { return step.stage != first->stage; });
    std::atomic<bool> failed = false;
    std::exception_ptr cause;
    operation.world.clock.in_parallel(end - first, first->width, [&](size_t i) {
      try {
        if (!failed) run_step(operation, first[static_cast<ptrdiff_t>(i)]);
      } catch (const Error&) {
        if (!failed.exchange(true)) cause = std::current_exception();
        operation.abandon();
      }
    });
    if (cause) std::rethrow_exception(cause);
    first = end;
  }
}

}  // namespace slipway::engine
