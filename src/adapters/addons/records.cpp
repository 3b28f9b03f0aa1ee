#include "adapters/addons/records.h"

#include <zstd.h>

#include "adapters/kube/follow.h"
#include "base/encoding.h"
#include "core/codec/fields.h"
#include "core/model/addons.h"
#include "core/model/layout.h"

namespace slipway::addons {

SLIPWAY_FIELDS(Ref, api_version, kind, space, name)
SLIPWAY_FIELDS(Address, ref, resource)
SLIPWAY_FIELDS(Release, objects, hooks, hidden)
SLIPWAY_FIELDS(Revision, number, digest, parts, source, inputs, asked)
SLIPWAY_FIELDS(Entry, address, index, digest, stamp, adopted, kept)
SLIPWAY_FIELDS(Settings, space, pod_security, after, yield_to, retain)
SLIPWAY_FIELDS(Summary, name, state, revision, source, space, objects, kept, inventory)
SLIPWAY_FIELDS(Head, name, state, nonce, settings, revisions, settled, hooks_done)
SLIPWAY_FIELDS(Pause, who, time, message)

namespace {

constexpr size_t kPartSize = 700 << 10;  // in base64, within the 1 MiB of a Secret
constexpr size_t kLargestRecord = size_t{256} << 20;
constexpr int kShortestJobLifetime = 300;  // seconds in which to see how it ended
const std::string kSecrets = "/api/v1/namespaces/" + layout::kNamespace + "/secrets";
const std::string kTables = "/api/v1/namespaces/" + layout::kNamespace + "/configmaps";
const std::string kHeadLabel = "slipway/addon-head";
const std::string kReleaseLabel = "slipway/addon-release";
const std::string kOverviewLabel = "slipway/addon-overview";
const std::string kPause = "addons-paused";

std::string part_name(const std::string& addon, const std::string& digest, int part) {
  return fmt::format("addon-{}.{}.{}", addon, digest.substr(0, 16), part);
}

std::string pack(const Json& content) {
  const std::string text = compact({{"format", kStoredFormat}, {"content", content}});
  if (text.size() > kLargestRecord)
    throw Error(ErrorKind::invalid, "it renders to more than {} MiB", kLargestRecord >> 20);
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  const size_t size = ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 6);
  if (ZSTD_isError(size) != 0) throw Error(ErrorKind::failed, "cannot compress: {}", ZSTD_getErrorName(size));
  packed.resize(size);
  return packed;
}

Json unpack(const std::string& packed, const std::string& what) {
  const unsigned long long size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  std::string text(size <= kLargestRecord ? size : 0, '\0');
  if (ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size()) != size || text.empty())
    throw Error(ErrorKind::failed, "{} is damaged", what);
  return decode_stored<Json>(text, what);
}

Json record(const char* kind, const std::string& name, const Json& labels, const std::string& content) {
  return {{"apiVersion", "v1"},
          {"kind", kind},
          {"metadata", {{"name", name}, {"namespace", layout::kNamespace}, {"labels", labels}}},
          {"data", {{"content", content}}}};
}

// Or a webhook whose pods are down would refuse the very records by which it is mended, paused or removed.
void spare_our_namespace(Json& webhook) {
  const Json& selector = dig(webhook, "/namespaceSelector");
  const Json& terms = dig(selector, "/matchExpressions");
  if (!webhook.is_object() || !(selector.is_null() || selector.is_object()) || !(terms.is_null() || terms.is_array()))
    return;
  webhook["namespaceSelector"]["matchExpressions"].push_back(
      {{"key", "kubernetes.io/metadata.name"}, {"operator", "NotIn"}, {"values", Json::array({layout::kNamespace})}});
}

Head head_in(const Json& secret) {
  const Json content = unpack(from_base64(dig_text(secret, "/data/content")),
                              fmt::format("the Secret {}/{}", layout::kNamespace, dig_text(secret, "/metadata/name")));
  auto head = decode_value<Head>(content);
  for (Entry& entry : decode_value<std::vector<Entry>>(dig(content, "/inventory")))
    head.inventory[entry.address.ref.key()] = std::move(entry);
  return head;
}

}  // namespace

std::string Release::digest() const {
  Sha256 hash;
  for (const auto* list : {&objects, &hooks}) {
    for (const Json& object : *list) hash.add(compact(object));
  }
  return hash.hex();
}

Summary Head::summary() const {
  Summary summary{name, state, revisions.back().number, revisions.back().source, settings.space};
  Sha256 hash;
  for (const auto& [key, entry] : inventory) {
    ++(entry.kept ? summary.kept : summary.objects);
    hash.add(key + entry.stamp);
  }
  hash.add(join(settings.yield_to, ","));
  summary.inventory = hash.hex().substr(0, 8);
  return summary;
}

std::string overview_collection() { return kube::with_query(kTables, "labelSelector", kOverviewLabel); }

Overview overview_of(const std::map<std::string, StringMap>& tables) {
  Overview overview;
  for (const auto& [name, data] : tables) {
    const std::string text = data.contains("content") ? data.at("content") : "";
    const std::string what = fmt::format("the ConfigMap {}/{}", layout::kNamespace, name);
    if (name == kPause) {
      overview.pause = decode_stored<Pause>(text, what);
    } else {
      const auto summary = decode_stored<Summary>(text, what);
      overview.addons[summary.name] = summary;
    }
  }
  return overview;
}

void Records::move_in(const std::string& tenant) {
  const Json notes = {{"slipway/tenant", tenant}};
  const Json metadata = {{"name", layout::kNamespace}, {"annotations", notes}};
  client_.apply({{"apiVersion", "v1"}, {"kind", "Namespace"}, {"metadata", metadata}}, "slipway-tenant");
}

std::string Records::tenant() {
  return note_of(client_.find("/api/v1/namespaces/" + layout::kNamespace), "slipway/tenant");
}

Overview Records::overview() {
  std::map<std::string, StringMap> tables;
  client_.list(overview_collection(), [&](const Json& table) {
    tables[dig_text(table, "/metadata/name")] = kube::string_map(dig(table, "/data"));
  });
  return overview_of(tables);
}

std::optional<Pause> Records::pause() {
  const Json table = client_.find(kTables + "/" + kPause);
  return table.is_null() ? std::nullopt : overview_of({{kPause, kube::string_map(dig(table, "/data"))}}).pause;
}

void Records::set_pause(const std::optional<Pause>& pause) {
  if (!pause) return client_.remove(kTables + "/" + kPause);
  // Agents watch the tables, and so hear of it too.
  const Json labels = {{kOverviewLabel, "true"}, {layout::kTableLabel, "pause"}};
  client_.apply(record("ConfigMap", kPause, labels, encode_stored(*pause)), kManager);
}

std::map<std::string, Head> Records::heads() {
  std::map<std::string, Head> heads;
  client_.list(kube::with_query(kSecrets, "labelSelector", kHeadLabel),
               [&](const Json& secret) { heads[label_of(secret, kHeadLabel)] = head_in(secret); });
  return heads;
}

std::optional<Head> Records::head(const std::string& name) {
  const Json secret = client_.find(kSecrets + "/" + addon_record_name(name));
  return secret.is_null() ? std::nullopt : std::optional(head_in(secret));
}

void Records::save(const Head& head) {
  Json content = head;
  Json& inventory = content["inventory"] = Json::array();
  for (const auto& [key, entry] : head.inventory) inventory.push_back(entry);
  const std::string name = addon_record_name(head.name);
  client_.apply(record("Secret", name, {{kHeadLabel, head.name}}, to_base64(pack(content))), kManager);
  client_.apply(record("ConfigMap", name, {{kOverviewLabel, "true"}}, encode_stored(head.summary())), kManager);
}

// The head goes last, so that an interrupted erasure is taken up again.
void Records::erase(const std::string& name) {
  client_.remove(kTables + "/" + addon_record_name(name));
  sweep({name});
  client_.remove(kSecrets + "/" + addon_record_name(name));
}

std::optional<Release> Records::release(const std::string& name, const Revision& revision) {
  std::string packed;
  for (int part = 0; part < revision.parts; ++part) {
    const Json secret = client_.find(kSecrets + "/" + part_name(name, revision.digest, part));
    if (secret.is_null()) return std::nullopt;
    packed += from_base64(dig_text(secret, "/data/content"));
  }
  const std::string what = fmt::format("revision {} of add-on {}", revision.number, name);
  auto release = decode_value<Release>(unpack(packed, what));
  if (release.digest() != revision.digest) throw Error(ErrorKind::failed, "{} is damaged", what);
  return release;
}

int Records::store(const std::string& name, const Release& release) {
  const std::string packed = pack(release);
  const std::string digest = release.digest();
  int parts = 0;
  for (size_t at = 0; at < packed.size(); at += kPartSize, ++parts) {
    const std::string part = part_name(name, digest, parts);
    Json secret = record("Secret", part, {{kReleaseLabel, name}}, to_base64(packed.substr(at, kPartSize)));
    secret["immutable"] = true;
    const Json held = client_.find(kSecrets + "/" + part);
    if (dig(held, "/data") == secret["data"]) continue;
    // Another build has packed it otherwise.
    if (!held.is_null()) client_.remove(kSecrets + "/" + part);
    client_.apply(secret, kManager);
  }
  return parts;
}

void Records::sweep(const Head& head) {
  std::set<std::string> named;
  for (const Revision& revision : head.revisions) {
    for (int part = 0; part < revision.parts; ++part) named.insert(part_name(head.name, revision.digest, part));
  }
  client_.list(
      kube::with_query(kSecrets, "labelSelector", kReleaseLabel + "=" + head.name),
      [&](const Json& secret) {
        const std::string name = dig_text(secret, "/metadata/name");
        if (!named.contains(name)) client_.remove(kSecrets + "/" + name);
      },
      kube::Part::metadata);
}

std::string digest_of(const Json& object) { return sha256_hex(compact(object)).substr(0, 16); }

Json as_applied(Json object, const Entry& entry, const std::string& addon) {
  const std::string digest = digest_of(object);
  Json& metadata = object["metadata"];
  metadata.erase("namespace");
  if (!entry.address.ref.space.empty()) metadata["namespace"] = entry.address.ref.space;
  metadata["labels"][kOwnerLabel] = addon;
  metadata["annotations"][kDigestNote] = digest;
  if (entry.adopted) metadata["annotations"][kAdoptedNote] = "true";
  if (entry.address.ref.group() == "admissionregistration.k8s.io" && dig(object, "/webhooks").is_array())
    std::ranges::for_each(object["webhooks"], spare_our_namespace);
  const Json& lifetime = dig(object, "/spec/ttlSecondsAfterFinished");
  if (entry.address.ref.runs_once() && lifetime.is_number() && lifetime < kShortestJobLifetime)
    object["spec"]["ttlSecondsAfterFinished"] = kShortestJobLifetime;
  return object;
}

}  // namespace slipway::addons
