#include "adapters/kube/client.h"

#include "adapters/kube/admission.h"
#include "adapters/os/files.h"
#include "adapters/os/socket.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "core/model/cluster.h"
#include "core/model/layout.h"

namespace slipway::kube {
namespace {

// A webhook's timeout is at most 30 s.
constexpr Duration kLongestAdmission = 35s;

ErrorKind kind_of(int status) {
  if (status == 401 || status == 403) return ErrorKind::denied;
  if (status == 409 || status == 410) return ErrorKind::conflict;
  return status == 429 || status >= 500 ? ErrorKind::unavailable : ErrorKind::failed;
}

const std::string& body_of(const http::Response& response) {
  if (response.ok()) return response.body;
  const std::string message =
      response.body.starts_with('{') ? dig_text(parse_json(response.body), "/message") : last_line(response.body);
  throw Error(kind_of(response.status), "the Kubernetes API answered {}: {}", response.status, message)
      .because(response.status == 404   ? Cause::not_found
               : response.status == 422 ? Cause::invalid_object
                                        : Cause::other);
}

http::Request reading(const std::string& path, const std::string& accept) {
  http::Request request{"GET", path};
  if (!accept.empty()) request.headers["Accept"] = accept;
  return request;
}

// An aggregated API may have only whole objects.
std::string accept_for(Part part, std::string_view kind) {
  return part == Part::whole ? "" : fmt::format("application/json;as={};g=meta.k8s.io;v=v1,application/json", kind);
}

}  // namespace

std::string path_of(const Json& object) {
  const std::string version = dig_text(object, "/apiVersion");
  const std::string space = dig_text(object, "/metadata/namespace");
  std::string kind = lower(dig_text(object, "/kind"));
  if (kind.ends_with("policy")) kind.replace(kind.size() - 1, 1, "ie");
  return fmt::format("/{}/{}{}/{}s/{}", contains(version, "/") ? "apis" : "api", version,
                     space.empty() ? "" : "/namespaces/" + space, kind, url_escape(dig_text(object, "/metadata/name")));
}

Client::Client(Connect connect, std::function<http::Credentials()> credentials, std::stop_token stop,
               Exemptions exemptions)
    : connect_(std::move(connect)),
      credentials_(std::move(credentials)),
      stop_(std::move(stop)),
      exemptions_(exemptions) {}

http::Response Client::send(const http::Request& request, Duration limit, const http::BodySink& sink) {
  if (exemptions_ == Exemptions::as_needed && is_own_write(request)) return send_own_write(request, limit);
  return send_once(request, limit, sink);
}

http::Response Client::send_own_write(const http::Request& request, Duration limit) {
  const Deadline first_try = limit;
  http::Response response;
  try {
    response = send_once(request, limit);
  } catch (const Error& error) {
    // A webhook that hangs is named only once its own timeout has passed. The caller tries again after that.
    if (error.kind() == ErrorKind::outcome_unknown && first_try.passed()) {
      http::Request dry_run = request;
      dry_run.target = with_query(request.target, "dryRun", "All");
      exempt(*this, request, send_once(dry_run, kLongestAdmission));
    }
    throw;
  }
  // Several may refuse it in turn, and the apiserver takes up to a second to read a changed policy.
  const Deadline deadline = kLongestAdmission;
  while (!deadline.passed() && exempt(*this, request, response) && sleep_for(250ms, stop_))
    response = send_once(request, kLongestAdmission);
  return response;
}

http::Response Client::send_once(const http::Request& request, Duration limit, const http::BodySink& sink) {
  std::shared_ptr<http::Client> client;
  {
    const std::scoped_lock lock(mutex_);
    if (http::Credentials fresh = credentials_(); !http_ || fresh != current_) {
      const auto tls = fresh == http::Credentials{} ? std::nullopt : std::optional(http::TlsContext::client(fresh));
      http_ = std::make_shared<http::Client>(http::Server{"127.0.0.1", 443, tls, connect_});
      current_ = std::move(fresh);
    }
    client = http_;
  }
  return with_context("the Kubernetes API", [&] { return client->send(request, {limit, stop_}, sink); });
}

std::string Client::get_text(const std::string& path) { return body_of(send({"GET", path})); }

Json Client::get(const std::string& path, const std::string& accept) {
  return parse_json(body_of(send(reading(path, accept))));
}

Json Client::find(const std::string& path) {
  const http::Response response = send({"GET", path});
  return response.status == 404 ? Json() : parse_json(body_of(response));
}

http::Response Client::post(const std::string& path, const Json& object) {
  return send({"POST", path, compact(object)});
}

Json Client::create(const std::string& collection, const Json& object) {
  return parse_json(body_of(post(collection, object)));
}

Json Client::replace(const std::string& path, const Json& object) {
  return parse_json(body_of(send({"PUT", path, compact(object)})));
}

void Client::merge(const std::string& path, const Json& patch) {
  body_of(send({"PATCH", path, compact(patch), "application/merge-patch+json"}));
}

void Client::apply(const Json& object, const std::string& manager) {
  body_of(send({"PATCH", with_query(path_of(object) + "?force=true", "fieldManager", manager), compact(object),
                "application/apply-patch+yaml"}));
}

Json Client::apply_at(const std::string& path, const Json& object, const std::string& manager, bool dry_run) {
  const std::string target =
      with_query(path + (dry_run ? "?force=true&dryRun=All" : "?force=true"), "fieldManager", manager);
  // Each of its webhooks may take as long.
  const http::Response response = send({"PATCH", target, compact(object), "application/apply-patch+yaml"}, 30s);
  if (!response.ok() && !dry_run && contains(response.body, "provided IP is already allocated")) {
    // The apiserver reserves a Service's address before it stores the Service. An attempt that broke off between the
    // two leaves the address held in that Service's own name, for a minute or more.
    const std::string address = "/apis/networking.k8s.io/v1/ipaddresses/" + dig_text(object, "/spec/clusterIP");
    const Json held = find(address);
    const auto is_own = [&](const std::string& part) {
      return dig(held, "/spec/parentRef/" + part) == dig(object, "/metadata/" + part);
    };
    if (held.is_null() || (is_own("name") && is_own("namespace") && find(path).is_null())) {
      if (!held.is_null()) remove(address);
      throw Error(ErrorKind::unavailable, "its address {} is already allocated", dig_text(object, "/spec/clusterIP"));
    }
  }
  return parse_json(body_of(response));
}

void Client::remove(const std::string& path, const std::string& uid) {
  const Json options = {{"propagationPolicy", "Background"}, {"preconditions", {{"uid", uid}}}};
  const http::Response response = send({"DELETE", path, compact(options)});
  if (response.status != 404 && response.status != 409) body_of(response);
}

void Client::remove(const std::string& path) {
  const http::Response response = send({"DELETE", path});
  if (response.status != 404) body_of(response);
}

std::string Client::list(const std::string& collection, const std::function<void(const Json&)>& take, Part part) {
  constexpr int kMostPages = 20'000;
  const std::string first = with_query(collection, "limit", part == Part::whole ? "100" : "500");
  std::string rest;
  for (int pages = 0; pages < kMostPages; ++pages) {
    const Json page = get(with_query(first, "continue", rest), accept_for(part, "PartialObjectMetadataList"));
    for (const Json& item : dig(page, "/items")) take(item);
    rest = dig_text(page, "/metadata/continue");
    if (rest.empty()) return dig_text(page, "/metadata/resourceVersion");
  }
  throw Error(ErrorKind::failed, "the list of {} has more than {} pages", collection, kMostPages);
}

void Client::stream(const std::string& path, Duration limit, const std::function<void(std::string_view)>& take,
                    Part part) {
  std::string pending;
  body_of(send(reading(path, accept_for(part, "PartialObjectMetadata")), limit, [&](std::string_view piece) {
    pending += piece;
    for (size_t end = pending.find('\n'); end != std::string::npos; end = pending.find('\n')) {
      take(std::string_view(pending).substr(0, end));
      pending.erase(0, end + 1);
    }
  }));
}

Client node_client(int proxy_port, const std::string& certificate, std::stop_token stop) {
  const auto read = [certificate] {
    const auto pem = os::read_file_if_present(layout::certificate(certificate));
    if (!pem) throw Error(ErrorKind::unavailable, "waiting for the {} certificate", certificate);
    return http::Credentials{os::read_file(layout::authority(authority::kKubernetes)), *pem, Secret(*pem)};
  };
  const auto connect = [proxy_port](const Deadline& deadline) {
    return os::connect_tcp({IpAddress::loopback(), proxy_port}, deadline);
  };
  return {connect, read, std::move(stop), certificate == "steward" ? Exemptions::as_needed : Exemptions::never};
}

std::string with_query(const std::string& path, const std::string& name, const std::string& value) {
  return fmt::format("{}{}{}={}", path, contains(path, "?") ? '&' : '?', name, url_escape(value));
}

}  // namespace slipway::kube
