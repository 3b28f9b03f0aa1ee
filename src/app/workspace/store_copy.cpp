#include "app/workspace/store_copy.h"

#include <algorithm>
#include "adapters/pki/age.h"
#include "base/encoding.h"
#include "base/error.h"
#include "core/codec/codec.h"
#include "core/spec/dump.h"

namespace slipway::app {
namespace {

std::string seal(const std::string& recipient, const Strings& ssh_keys, const std::string& plain) {
  std::string sealed;
  pki::age_encrypt(
      recipient, [&](const pki::Sink& sink) { sink(plain); }, [&](std::string_view bytes) { sealed += bytes; },
      ssh_keys);
  return to_base64(sealed);
}

std::string unseal(const Secret& backup_key, const std::string& sealed) {
  std::string plain;
  pki::age_decrypt(
      backup_key, [&](const pki::Sink& sink) { sink(from_base64(sealed)); },
      [&](std::string_view bytes) { plain += bytes; });
  return plain;
}

}  // namespace

StoreCopy copy_of(store::ClusterStore& store, Cluster cluster, ClusterKeys keys) {
  StoreCopy copy{.time = format_timestamp(WallClock::now())};
  const int good = cluster.last_good() != nullptr ? cluster.last_good()->number : 0;
  std::erase_if(cluster.history,
                [&](const Revision& entry) { return entry.number != cluster.revision && entry.number != good; });
  const StringMap stored = store.secret_stamps();
  for (const Revision& entry : cluster.history) {
    const Spec spec = store.spec(entry.number);
    copy.specs[std::to_string(entry.number)] = spec::freeze(spec);
    if (entry.number == cluster.revision)
      copy.ssh_recipients = pki::ssh_recipients(spec.provider.cloud.authorized_keys);
    for (const std::string& name : secrets_in_use(spec)) {
      if (stored.contains(name)) copy.secrets[name] = store.secret(name);
    }
  }

  // Root on a controller must not become root on every node, nor read older backups.
  ClusterKeys withheld;
  withheld.authorities.insert(keys.authorities.extract(authority::kOperators));
  withheld.other_authorities.insert(keys.other_authorities.extract(authority::kOperators));
  withheld.older_backup_keys = std::exchange(keys.older_backup_keys, {});
  withheld.backup_key = std::exchange(keys.backup_key, {});
  copy.sealed_keys = seal(keys.backup_recipient, copy.ssh_recipients, encode_stored(withheld));
  if (const auto cloud = store.cloud_record()) {
    const StringMap files = {{"record", encode_stored(*cloud)},
                             {"keys", encode_stored(store.cloud_keys().value_or(CloudKeys{}))},
                             {"state", encode_stored(store.tofu_state().value_or(TofuState{}))}};
    copy.sealed_cloud = seal(keys.backup_recipient, copy.ssh_recipients, encode(files));
  }
  copy.cluster = std::move(cluster);
  copy.keys = std::move(keys);
  return copy;
}

ClusterKeys unsealed_keys(const StoreCopy& copy, const Secret& backup_key) {
  const bool is_ssh = pki::is_ssh_identity(backup_key);
  const Strings given = is_ssh ? Strings{} : words(backup_key.reveal());
  const auto fitting = std::ranges::find(given, copy.keys.backup_recipient,
                                         [](const std::string& key) { return pki::age_recipient(Secret(key)); });
  if (!is_ssh && fitting == given.end())
    throw Error(ErrorKind::invalid, "the key is not the backup key of cluster {}", copy.cluster.name);
  auto withheld = decode_stored<ClusterKeys>(unseal(backup_key, copy.sealed_keys), "the sealed keys");
  ClusterKeys keys = copy.keys;
  keys.authorities.merge(withheld.authorities);
  keys.other_authorities.merge(withheld.other_authorities);
  keys.backup_key = is_ssh ? withheld.backup_key : Secret(*fitting);
  keys.older_backup_keys = withheld.older_backup_keys;
  return keys;
}

void put_cloud_back(store::ClusterStore& store, const StoreCopy& copy, const Secret& backup_key) {
  if (copy.sealed_cloud.empty()) return;
  auto files = decode<StringMap>(unseal(backup_key, copy.sealed_cloud));
  store.save(decode_stored<TofuState>(files["state"], "the cloud's state"));
  store.save(decode_stored<CloudKeys>(files["keys"], "the cloud's keys"));
  store.save(decode_stored<CloudRecord>(files["record"], "the cloud's record"));
}

void put_secrets_back(store::ClusterStore& store, const StoreCopy& copy) {
  store.offer_secrets(copy);
  store.keep_offered_secrets();
}

Spec spec_in(const StoreCopy& copy, int revision) {
  const auto found = copy.specs.find(std::to_string(revision));
  if (found == copy.specs.end()) throw Error(ErrorKind::invalid, "it lacks the spec of revision {}", revision);
  return spec::thaw(found->second);
}

const AssetSet& assets_in(const StoreCopy& copy, int revision) {
  const auto found = std::ranges::find(copy.cluster.history, revision, &Revision::number);
  if (found == copy.cluster.history.end())
    throw Error(ErrorKind::invalid, "it lacks the versions of revision {}", revision);
  return found->assets;
}

}  // namespace slipway::app
