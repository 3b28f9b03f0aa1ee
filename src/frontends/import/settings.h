// What several tools say in much the same way. Each function does nothing for a field that holds nothing.
#pragma once

#include "frontends/import/draft.h"

namespace slipway::importing {

// A placeholder that no file has, so that `apply` stops and gives the real digest.
const std::string kNoDigest(64, '0');

// These two choose one if the field has none that will do.
void set_name(Draft& draft, const Field& from, const std::string& otherwise);
void set_kubernetes(Draft& draft, const Field& from);
// Of "etcd" or "containerd". The field may hold an image's name.
void set_release(Draft& draft, const std::string& program, const Field& from);

// "podCIDRs" or "serviceCIDRs", from a list or from text with commas.
void set_ranges(Draft& draft, const std::string& kind, const Field& from);
void set_ranges(Draft& draft, const std::string& kind, const Strings& ranges, const Field& from);
// From a URL, or HOST:PORT.
void set_endpoint(Draft& draft, const Field& from);
void add_sans(Draft& draft, const Field& list);
void add_upstream(Draft& draft, const Field& from);
// A password in the URL becomes a stored secret.
void set_proxy(Draft& draft, std::string url, const Field& from);
void add_no_proxy(Draft& draft, const Field& from);
void add_mirror(Draft& draft, const std::string& registry, const Field& url);

// Objects as YAML, less those that hold a secret. Returns the add-on's place, or "" if nothing is left.
std::string add_manifest(Draft& draft, const std::string& name, const std::string& text, const Field& from);
std::string add_manifest_url(Draft& draft, const std::string& name, const Field& url);
// `wanted`, or with a number if an add-on has that name.
std::string free_addon_name(const Draft& draft, const std::string& wanted);

// For a source that enforces no Pod Security.
void mention_pod_security(Draft& draft);
// With a final line end, which is how a spec tells a file's text from its path.
std::string as_block(const std::string& text);
// Refuses what is not base64, and gives nothing for what is not text.
std::optional<std::string> decoded(const Field& from);

}  // namespace slipway::importing
