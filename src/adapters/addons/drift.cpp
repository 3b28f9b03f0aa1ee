#include "adapters/addons/drift.h"

#include "base/encoding.h"

namespace slipway::addons {
namespace {

const Strings kControllers = {"kube-controller-manager", "clusterrole-aggregation-controller",
                              "cert-manager-cainjector"};

bool is_ours(const Json& record) {
  return dig_text(record, "/manager") == kManager && dig_text(record, "/operation") == "Apply";
}

const Json& our_fields(const Json& live) {
  for (const Json& record : dig(live, "/metadata/managedFields")) {
    if (is_ours(record)) return dig(record, "/fieldsV1");
  }
  return dig(live, "/none");
}

const Json& child(const Json& fields, const std::string& key) {
  static const Json none;
  return fields.contains(key) ? fields[key] : none;
}

// In a set of fields, "f:NAME" is a map's member, and "k:{...}" the item of a list that has those members.
void remove_theirs(Json& value, const Json& theirs, const Json& ours, const Json& keys = {}) {
  for (const auto& [step, below] : theirs.items()) {
    const std::string name = step.substr(std::min<size_t>(2, step.size()));
    if (step.starts_with("f:") && value.contains(name) && !keys.contains(name)) {
      if (!below.empty()) remove_theirs(value[name], below, child(ours, step));
      if (below.empty() && !ours.contains(step)) value.erase(name);
    } else if (step.starts_with("k:") && value.is_array()) {
      const Json identity = parse_json(name);
      for (Json& item : value) {
        // A member that is left out, such as a port's protocol, has its default.
        bool matches = item.is_object();
        for (const auto& [key, expected] : identity.items()) matches = matches && item.value(key, expected) == expected;
        if (matches) remove_theirs(item, below, child(ours, step), identity);
      }
    }
  }
}

bool is_named_list(const Json& value) {
  return value.is_array() && std::ranges::all_of(value, [](const Json& item) { return item.contains("name"); });
}

}  // namespace

std::string stamp_of(const Json& live) {
  if (live.is_null() || !dig(live, "/metadata/deletionTimestamp").is_null()) return "";
  // With the digest, it also shows another revision's values under the same fields.
  return sha256_hex(compact(our_fields(live)) + note_of(live, kDigestNote)).substr(0, 16);
}

std::string owned(const std::string& collection) { return kube::with_query(collection, "labelSelector", kOwnerLabel); }

std::string stamp_in(const Stamps& stamps, const Entry& entry) {
  const auto found = stamps.find(entry.address.ref.space + "/" + entry.address.ref.name);
  return found == stamps.end() ? "" : found->second;
}

bool is_suspect(const Entry& entry, const Stamps& stamps) {
  if (entry.kept) return false;
  return entry.stamp.empty() || (!entry.address.ref.runs_once() && stamp_in(stamps, entry) != entry.stamp);
}

Json yielding(Json wanted, const Json& live, const Strings& managers) {
  for (const Json& record : dig(live, "/metadata/managedFields")) {
    const std::string manager = dig_text(record, "/manager");
    if (!is_ours(record) && (is_one_of(manager, kControllers) || is_one_of(manager, managers)))
      remove_theirs(wanted, dig(record, "/fieldsV1"), our_fields(live));
  }
  return wanted;
}

Json with_dropped(Json wanted, const Json& old) {
  if (wanted.is_object() && old.is_object()) {
    for (const auto& [key, value] : old.items())
      wanted[key] = wanted.contains(key) ? with_dropped(wanted[key], value) : value;
  } else if (is_named_list(wanted) && is_named_list(old)) {
    for (const Json& item : old) {
      const auto twin = std::ranges::find_if(wanted, [&](const Json& other) { return other["name"] == item["name"]; });
      if (twin == wanted.end()) {
        wanted.push_back(item);
      } else {
        *twin = with_dropped(*twin, item);
      }
    }
  }
  return wanted;
}

std::string last_editor(const Json& live) {
  std::pair<std::string, std::string> latest;
  for (const Json& record : dig(live, "/metadata/managedFields")) {
    if (!is_ours(record) && dig_text(record, "/subresource") != "status")
      latest = std::max(latest, {dig_text(record, "/time"), dig_text(record, "/manager")});
  }
  return latest.second;
}

}  // namespace slipway::addons
