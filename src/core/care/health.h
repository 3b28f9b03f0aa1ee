// The one verdict on a cluster's health, which `status`, the server, the console and Magnum's API all give.
#pragma once

#include "core/care/observations.h"
#include "core/model/cluster.h"

namespace slipway::care {

// What a finding is about. The names are part of the JSON that scripts read.
enum class Subject {
  cluster,
  restore,
  revision,
  lock,
  api,
  etcd,
  node,
  agent,
  component,
  services,
  dns,
  addon,
  backup,
  keys
};
std::string_view subject_name(Subject subject);

// Any fault makes the cluster unhealthy, and no notice does.
enum class Severity { fault, notice };

// The store does not know which file holds the spec.
constexpr const char* kApplyCommand = "slipway apply -f FILE";

struct Remedy {
  std::string command;  // it mends the cause, or else shows what a person must mend
  std::string advice;   // a clause that names the command, and says what it does
};

struct Finding {
  Severity severity = Severity::fault;
  Subject subject = Subject::cluster;
  std::string node;  // empty unless it concerns one node
  std::string cause;
  Remedy remedy;
  bool may_pass = false;       // a sound cluster shows it for a few seconds after a change
  bool stops_repairs = false;  // it is no node's own fault, and can make any node look ill

  bool is_fault() const { return severity == Severity::fault; }
  std::string text() const { return remedy.advice.empty() ? cause : cause + "; " + remedy.advice; }
};

struct HealthVerdict {
  std::vector<Finding> findings;  // faults first

  bool is_healthy() const;
  // Whether looking again in a moment could give a better verdict.
  bool may_improve() const;
  // The causes of the faults that stop repairs.
  Strings shared_faults() const;
};

HealthVerdict judge_health(const Spec& spec, const Cluster& cluster, const Observations& seen);

// By name. Each member vouches only for itself, and only a healthy one is believed about who leads.
std::vector<EtcdMember> etcd_members(const Cluster& cluster, const Observations& seen);

}  // namespace slipway::care
