// What both APIs do to clusters.
#pragma once

#include "frontends/server/call.h"

namespace slipway::server {

using Secrets = std::map<std::string, Secret>;
using Amend = std::function<void(Tenancy&)>;

// A cluster of the caller's project that does not exist yet. Throws if it does.
Entry new_entry(const Call& call, const std::string& name);

// The cluster's latest spec; or, if it has no record, the one that was last ordered.
Spec latest_spec(const Call& call, const Entry& entry);

// A tenant's file, between the operator's defaults and the operator's own fields. For a cluster that has a spec, those
// are what it has.
Spec spec_from_file(const Call& call, const Entry& entry, const std::string& text);
std::string name_in_file(const Call& call, const std::string& text);
// The part of it that a tenant may see, as such a file.
std::string file_from_spec(const Call& call, const Entry& entry);

// From a file's `spec`, which the server has written itself.
Spec spec_from_fields(const Call& call, const Entry& entry, const Json& fields, const Spec* earlier = nullptr);
Spec edited(const Call& call, const Entry& entry, const Spec& spec, const std::function<void(Json& fields)>& edit);
// An item of `nodeGroups`.
Json& group_in(Json& fields, const std::string& name);

// Throws an Error of kind `denied` if it asks for more than the operator allows, and than the cluster has.
void admit(const Call& call, const Entry& entry, const Spec& spec);
int cluster_quota(const Call& call, const std::string& project);
std::string quota_key(const std::string& project);
// Under a cluster's name, or any other of the store's.
void put_secrets(const Call& call, const std::string& key, const Secrets& secrets);

// For a name that is no cluster's.
void drop_secrets(const Call& call, const std::string& key);
Secrets operators_secrets(const Call& call);
// Refuses a tenant's new cluster that needs a secret which it is not given.
void admit_secrets(const Call& call, const Spec& spec, const Secrets& given);

OperationLog create_cluster(const Call& call, const Entry& entry, const Spec& spec, Secrets secrets = {},
                            const std::optional<Headcount>& headcount = {});
OperationLog apply_spec(const Call& call, const Entry& entry, const Spec& spec, Order order,
                        const Secrets& secrets = {}, const Amend& amend = {});
// It touches only the nodes that the edit, or the headcount, adds or takes away.
OperationLog change_groups(const Call& call, const Entry& entry, const std::string& reason,
                           const std::function<void(Json& fields)>& edit,
                           const std::optional<Headcount>& headcount = {}, const Amend& amend = {},
                           const Strings& may_delete = {});
// `leaving` names nodes by their names, addresses or machines' ids.
OperationLog resize_group(const Call& call, const Entry& entry, const std::string& group, int count,
                          const Strings& leaving, const Strings& may_delete = {});
OperationLog delete_cluster(const Call& call, const Entry& entry, const Strings& options);

}  // namespace slipway::server
