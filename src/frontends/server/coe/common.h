// What the routes of OpenStack Magnum's API share.
#pragma once

#include "frontends/magnum/translation.h"
#include "frontends/server/changes.h"

namespace slipway::server::coe {

// In root.cpp.
void settle_version(Call& call);
void require_version(const Call& call, int minor, std::string_view what);
void add_version_headers(const Call& call, http::Response& response);
http::Response versions(Call& call);

Json links(const Call& call, const std::string& path);
// "2026-12-25T17:00:00+00:00", or null.
Json time_json(const std::string& time);

// The page that the query asks for. The items are in the order of their making, and are written out only if need be.
struct Listing {
  std::string name;
  size_t count = 0;
  std::function<std::string(size_t)> marker_of;
  std::function<Json(size_t)> item;
  std::function<void(size_t, std::string& page)> append;  // a quicker way to the same, if there is one
};
http::Response page(const Call& call, const Listing& listing);

// The fields that the body, a JSON patch, changes, with their new values. Throws for any that is not among `open`.
Json patched(const Call& call, const Json& object, std::string_view open);

// With every value as text. They may be given as Python prints them.
Json labels_in(const Json& body);
// A cluster's labels, from its template's; or a node group's, from its cluster's.
Json inherit_labels(const Json& body, const Json& parent);
// labels_overridden, labels_added and labels_skipped.
Json labels_diff(const Json& parent, const Json& own);
// Each that is given is text of at most 255 bytes.
void check_texts(const Json& body, std::string_view fields);

// In templates.cpp. Its fields, as they are shown.
Json find_template(const Call& call, const std::string& typed);
Secrets secrets_of_template(const Call& call, const Json& fields);
// For a cluster that was not made from one.
constexpr const char* kNoTemplate = "00000000-0000-0000-0000-000000000000";

// In groups.cpp. By its name or its UUID; or the default one of workers.
const NodeGroup& find_group(const Entry& entry, const std::string& typed);
// What Tenancy::magnum holds: `template`, and of that the `template_labels`; the cluster's `own` fields; both as
// `fields`; the `spec` that those came to, with its `notes`; all that earlier ones `ever` set; and `groups`, by name.
Json record_of(const Tenancy& tenancy);
std::string status_of(const Entry& entry);

}  // namespace slipway::server::coe
