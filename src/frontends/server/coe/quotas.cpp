// /v1/quotas.
#include <algorithm>

#include "base/error.h"
#include "frontends/server/coe/common.h"

namespace slipway::server::coe {
namespace {

Json shown(const Quota& quota) {
  return {{"id", quota.id},
          {"project_id", quota.project},
          {"resource", "Cluster"},
          {"hard_limit", quota.clusters},
          {"created_at", time_json(quota.created)},
          {"updated_at", time_json(quota.updated)}};
}

void check_resource(const std::string& name) {
  if (lower(name) != "cluster") throw Error(ErrorKind::invalid, "the only resource with a quota is Cluster");
}

std::vector<Quota> all_quotas(const Call& call) {
  std::vector<Quota> all;
  for (const auto& [key, version] : call.service.documents.versions("quotas")) {
    if (auto quota = call.service.documents.get<Quota>("quotas/" + key)) all.push_back(std::move(*quota));
  }
  std::ranges::stable_sort(all, {}, &Quota::id);
  return all;
}

http::Response list(Call& call) {
  std::vector<Quota> all = all_quotas(call);
  if (!call.caller.is_operator() || !call.asked_flag("all_tenants"))
    std::erase_if(all, [&](const Quota& quota) { return quota.project != call.caller.project; });
  return page(call, {"quotas", all.size(), [&](size_t i) { return std::to_string(all[i].id); },
                     [&](size_t i) { return shown(all[i]); }});
}

http::Response show(Call& call) {
  const std::string& project = call.parts.at("project");
  check_resource(call.parts.at("resource"));
  if (!call.caller.sees(project)) throw Error(ErrorKind::denied, "that is another project");
  return reply(shown(
      call.service.documents.get<Quota>(quota_key(project)).value_or(Quota{project, cluster_quota(call, project)})));
}

http::Response create(Call& call) {
  const Json body = call.body("project_id resource hard_limit");
  check_texts(body, "project_id");
  check_resource(text_in(body, "resource", "Cluster"));
  if (text_in(body, "project_id").empty()) throw Error(ErrorKind::invalid, "project_id is required");
  const std::vector<Quota> others = all_quotas(call);
  const Quota made{text_in(body, "project_id"), number_in(body, "hard_limit").value_or(1),
                   others.empty() ? 1 : others.back().id + 1, timestamp()};
  call.service.documents.change<Quota>(quota_key(made.project), [&](std::optional<Quota>& quota) {
    if (quota) throw Error(ErrorKind::conflict, "the project has a quota already");
    quota = made;
  });
  return reply(shown(made), 201);
}

void change(const Call& call, const std::function<void(std::optional<Quota>&)>& alter) {
  check_resource(call.parts.at("resource"));
  call.service.documents.change<Quota>(quota_key(call.parts.at("project")), [&](std::optional<Quota>& quota) {
    if (!quota) throw http::Refusal(404, "the project has no quota of its own");
    alter(quota);
  });
}

http::Response update(Call& call) {
  const int limit = number_in(call.body("project_id resource hard_limit"), "hard_limit").value_or(1);
  Quota now;
  change(call,
         [&](std::optional<Quota>& quota) { quota->clusters = limit, quota->updated = timestamp(), now = *quota; });
  return reply(shown(now), 202);
}

http::Response remove(Call& call) {
  change(call, [](std::optional<Quota>& quota) { quota.reset(); });
  return no_content();
}

}  // namespace

Routes quota_routes() {
  return {{"GET", "/v1/quotas", Need::reader, list},
          {"POST", "/v1/quotas", Need::operator_admin, create},
          {"GET", "/v1/quotas/{project}/{resource}", Need::reader, show},
          {"PATCH", "/v1/quotas/{project}/{resource}", Need::operator_admin, update},
          {"DELETE", "/v1/quotas/{project}/{resource}", Need::operator_admin, remove}};
}

}  // namespace slipway::server::coe
