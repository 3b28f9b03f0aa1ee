// /v1/certificates.
#include "base/error.h"
#include "frontends/server/coe/common.h"

namespace slipway::server::coe {
namespace {

constexpr Duration kLifetime = 24h * 365;

http::Response show(Call& call) {
  const EntryPtr entry = call.cluster();
  const std::string kind = call.asked("ca_cert_type", authority::kKubernetes);
  if (!is_one_of(kind, {authority::kKubernetes, authority::kEtcd, authority::kFrontProxy, "front_proxy"}))
    throw Error(ErrorKind::invalid, "ca_cert_type is kubernetes, etcd or front-proxy");
  const StringMap bundles = Visit(call, *entry).workspace.cluster().authorities;
  if (bundles.empty()) throw Error(ErrorKind::conflict, "the cluster has no certificate authority");
  return reply({{"cluster_uuid", entry->tenancy.id},
                {"pem", bundles.at(kind == "front_proxy" ? authority::kFrontProxy : kind)},
                {"links", links(call, "certificates/" + entry->tenancy.id)}});
}

http::Response sign(Call& call) {
  const Json body = call.body("cluster_uuid csr ca_cert_type");
  if (text_in(body, "ca_cert_type", authority::kKubernetes) != authority::kKubernetes)
    throw Error(ErrorKind::invalid, "only the authority kubernetes signs requests");
  const EntryPtr entry = call.find_cluster(text_in(body, "cluster_uuid"));
  Visit visit(call, *entry);
  const std::string certificate = credentials_for(call, kLifetime, [&](const app::Grant& grant) {
    return app::issue_certificate(visit.workspace, grant, text_in(body, "csr"));
  });
  return reply({{"cluster_uuid", entry->tenancy.id},
                {"csr", text_in(body, "csr")},
                {"pem", certificate},
                {"links", links(call, "certificates/" + entry->tenancy.id)}},
               201);
}

http::Response rotate(Call& call) {
  const EntryPtr entry = call.cluster();
  require_created(*entry);
  call.service.runner.submit(
      *entry, {.kind = kind::kRotate, .who = call.caller.str(), .reason = "replace the certificate authorities"});
  return reply({{"uuid", entry->tenancy.id}}, 202);
}

}  // namespace

Routes certificate_routes() {
  return {{"GET", "/v1/certificates/{cluster}", Need::reader, show},
          {"POST", "/v1/certificates", Need::member, sign},
          {"PATCH", "/v1/certificates/{cluster}", Need::member, rotate}};
}

}  // namespace slipway::server::coe
