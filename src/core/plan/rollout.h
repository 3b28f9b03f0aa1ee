// The planner for a cluster that runs. For this folder only.
#pragma once

#include <functional>

#include "core/plan/quorum.h"
#include "core/plan/reasons.h"
#include "core/plan/stages.h"
#include "core/plan/subjects.h"

namespace slipway::plan {

class Rollout : Stages {
 public:
  explicit Rollout(const Inputs& inputs)
      : in_(inputs),
        spec_(inputs.spec),
        cluster_(inputs.cluster),
        all_(subjects_of(inputs)),
        quorum_(cluster_, inputs.observed.etcd) {}

  Plan write() &&;

 private:
  // rollout.cpp
  void change();
  void removal();
  void choose_nodes();
  bool changes_taints() const;
  bool has_absent_controller() const;
  bool must_wait_for_apiservers();
  void settle();
  void upgrade_agents();
  void stage();
  void hooks(HookPoint point);
  void manifests();
  void enforce_network_policies();
  void finish();

  // rollout_etcd.cpp
  void snapshot();
  void expose();
  const EtcdMember* member_of(const Subject& node) const;
  void refuse(const std::string& action, const std::string& refusal);
  void take_member_of(const Subject& node);
  void join_members();
  std::vector<const Subject*> controllers_in_turn() const;
  void leave_members();
  void restart_members();

  // rollout_keys.cpp
  void refuse_old_store();
  bool is_taken_back(const Subject& node) const;
  void take_back();
  void rotate();

  // rollout_repair.cpp
  bool must_repair_first(const Subject& node, const std::string& damage);
  void rewrite_configs();
  std::vector<const Subject*> remove_damaged_members();
  void restart_control_planes(const std::vector<const Subject*>& remade);

  // rollout_nodes.cpp
  bool is_unfinished(const Subject& node) const;
  bool needs_labels(const Subject& node) const;
  std::string deletion() const;
  void forget();
  void make_machines();
  Reason count_reason(const Subject& node, const std::string& otherwise) const;
  std::string roster_change() const;
  void configure(const std::function<bool(const Subject&)>& chosen, bool roster_changes);
  void update(Action action, const Strings& components);
  void start_new_nodes();
  void label();
  void update_one(const Subject& node);
  void update_nodes();
  bool is_in_cluster(const std::string& machine) const;
  void remove_nodes();
  void replace_nodes();

  const Inputs& in_;
  const Spec& spec_;
  const Cluster& cluster_;
  const std::vector<Subject> all_;
  std::vector<const Subject*> nodes_;  // those that are not left alone
  Quorum quorum_;                      // as it will be after the steps so far
  Strings refusals_;
  Strings joining_;
  bool grows_ = false;
  bool shrinks_ = false;
  bool members_change_ = false;
};

}  // namespace slipway::plan
