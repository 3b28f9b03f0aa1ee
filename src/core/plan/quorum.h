// etcd's members, and the arithmetic that says what may be done to them.
#pragma once

#include "core/model/observed.h"

namespace slipway::plan {

class Quorum {
 public:
  // A member counts as healthy only on its own word. With none healthy, the voters are those of the record.
  Quorum(const Cluster& cluster, const std::vector<EtcdView>& views);

  const std::vector<EtcdMember>& members() const { return members_; }
  // By its recorded id, or by its peer address while it is joining. Null for a node that has none.
  const EtcdMember* member_of(const RosterEntry& node) const;
  size_t voters() const;
  size_t healthy() const;

  // Each gives the sum that forbids it, or "".
  std::string refusal_to_add() const;
  std::string refusal_to_remove(const EtcdMember& member) const;
  std::string refusal_to_restart(const EtcdMember& member) const;

  // To see what a plan's later steps will meet.
  void add(const RosterEntry& node);
  void remove(const std::string& id);
  void heal(const std::string& id);

 private:
  std::string sum(size_t up, size_t all) const;

  StringMap recorded_;
  std::vector<EtcdMember> members_;
};

}  // namespace slipway::plan
