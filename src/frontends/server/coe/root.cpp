// Version discovery, microversions, stats and services.
#include "base/error.h"
#include "frontends/server/coe/common.h"

namespace slipway::server::coe {
namespace {

constexpr int kOldest = 1;
constexpr int kLatest = 11;
const std::string kService = "container-infra";

http::Response describe(Call& call) {
  Json resources = {
      {"id", "v1"},
      {"media_types",
       Json::array({{{"base", "application/json"}, {"type", "application/vnd.openstack.magnum.v1+json"}}})},
      {"links", Json::array({{{"href", call.origin() + "/v1/"}, {"rel", "self"}}})}};
  for (const std::string& name : words("clustertemplates clusters quotas certificates mservices stats"))
    resources[name] = links(call, name + "/");
  resources["nodegroups"] = links(call, "clusters/{cluster_id}/nodegroups");
  return reply(resources);
}

http::Response stats(Call& call) {
  if (lower(call.asked("type", "cluster")) != "cluster")
    throw Error(ErrorKind::invalid, "the only type of stats is cluster");
  call.query["project"] = call.asked("project_id");
  if (!call.asked("project").empty() && !call.caller.sees(call.asked("project")))
    throw Error(ErrorKind::denied, "that is another project");
  const std::vector<EntryPtr> all = call.clusters();
  int nodes = 0;
  for (const EntryPtr& entry : all) nodes += entry->size();
  return reply({{"clusters", all.size()}, {"nodes", nodes}});
}

http::Response services(Call& call) {
  const Json own = {{"id", 1},
                    {"host", split(call.origin(), '/').at(2)},
                    {"binary", "magnum-conductor"},
                    {"state", call.service.problems().empty() ? "up" : "down"},
                    {"disabled", false},
                    {"disabled_reason", nullptr},
                    {"created_at", time_json(call.service.started)},
                    {"updated_at", time_json(timestamp())}};
  return reply({{"mservices", Json::array({own})}});
}

}  // namespace

void settle_version(Call& call) {
  call.minor = kOldest;
  const auto header = call.request.headers.find("openstack-api-version");
  for (const std::string& item : header == call.request.headers.end() ? Strings{} : split(lower(header->second), ',')) {
    const Strings parts = words(item);
    if (parts.empty() || parts[0] != kService) continue;
    const std::string asked = parts.size() == 2 ? parts[1] : "";
    const int64_t minor = asked == "latest"         ? kLatest
                          : asked.starts_with("1.") ? parse_integer(asked.substr(2)).value_or(0)
                                                    : 0;
    if (minor < kOldest || minor > kLatest)
      throw http::Refusal(406, fmt::format("this server has the microversions 1.{} to 1.{}", kOldest, kLatest));
    call.minor = static_cast<int>(minor);
  }
}

void require_version(const Call& call, int minor, std::string_view what) {
  if (call.minor < minor)
    throw http::Refusal(406, fmt::format("{} needs OpenStack-API-Version: {} 1.{} or later", what, kService, minor));
}

void add_version_headers(const Call& call, http::Response& response) {
  response.headers.insert({{"OpenStack-API-Minimum-Version", fmt::format("{} 1.{}", kService, kOldest)},
                           {"OpenStack-API-Maximum-Version", fmt::format("{} 1.{}", kService, kLatest)},
                           {"OpenStack-API-Version", fmt::format("{} 1.{}", kService, call.minor)},
                           {"Vary", "OpenStack-API-Version"}});
}

http::Response versions(Call& call) {
  const Json version = {{"id", "v1"},
                        {"links", Json::array({{{"href", call.origin() + "/v1/"}, {"rel", "self"}}})},
                        {"status", "CURRENT"},
                        {"min_version", fmt::format("1.{}", kOldest)},
                        {"max_version", fmt::format("1.{}", kLatest)}};
  return reply({{"name", "Slipway"},
                {"description", "OpenStack Magnum's API is under /v1, and Slipway's own under /api/v1."},
                {"versions", Json::array({version})}});
}

Routes root_routes() {
  return {{"GET", "/v1", Need::nobody, describe},
          {"GET", "/v1/stats", Need::reader, stats},
          {"GET", "/v1/mservices", Need::operator_reader, services}};
}

}  // namespace slipway::server::coe
