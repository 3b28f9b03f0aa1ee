#include "adapters/addons/pruning.h"

namespace slipway::addons {
namespace {

constexpr int kLongestChain = 8;

std::string footing(const Ref& ref) { return "under " + ref.key(); }

}  // namespace

void keep_namespace_and_crd(const Address& address, std::set<std::string>& claims) {
  const std::string definition = address.resource + "." + address.ref.group();
  claims.insert(footing({"v1", "Namespace", "", address.ref.space}));
  claims.insert(footing({"apiextensions.k8s.io/v1", "CustomResourceDefinition", "", definition}));
}

bool runs_delete_hooks(const Head& head, const std::set<std::string>& claims, bool purge) {
  const auto lives_on = [&](const auto& item) {
    return wave_of(item.second.address.ref) != Wave::definitions &&
           (item.second.adopted || claims.contains(item.first));
  };
  return head.state != state::kRemoved && (!head.settings.retain || purge) &&
         std::ranges::none_of(head.inventory, lives_on);
}

bool Judge::has_volumes(const std::string& space) {
  return !dig(client_.get("/api/v1/namespaces/" + space + "/persistentvolumeclaims?limit=1"), "/items").empty();
}

void Judge::add_owners(const Json& object, int depth, std::set<std::string>& owners) {
  for (const Json& owner : dig(object, "/metadata/ownerReferences")) {
    const Ref ref{dig_text(owner, "/apiVersion"), dig_text(owner, "/kind"), ref_of(object).space,
                  dig_text(owner, "/name")};
    // A pod's own volume is scratch space.
    if (ref.is("", "Pod") || !owners.insert(dig_text(owner, "/uid")).second) continue;
    const Address address = kinds_.relocate(ref);
    if (depth < kLongestChain && !address.resource.empty()) add_owners(client_.find(address.path()), depth + 1, owners);
  }
}

const std::set<std::string>& Judge::volume_owners() {
  if (volume_owners_) return *volume_owners_;
  std::set<std::string> owners;
  for (const char* collection : {"/api/v1/persistentvolumeclaims", "/api/v1/persistentvolumes"})
    client_.list(
        collection, [&](const Json& volume) { add_owners(volume, 0, owners); }, kube::Part::metadata);
  return volume_owners_.emplace(std::move(owners));
}

Verdict Judge::judge(const Head& head, const Entry& entry, bool purge, bool is_leaving) {
  using enum Verdict::Fate;
  const Ref& ref = entry.address.ref;
  if (claims_.contains(ref.key())) return {forget, "another add-on gives it"};
  Address address = kinds_.relocate(ref);
  if (address.resource.empty()) address = entry.address;
  const Json live = client_.find(address.path());
  if (live.is_null()) return {};
  if (label_of(live, kOwnerLabel) != head.name) return {forget, "it no longer has this add-on's label"};
  if (entry.adopted) return {forget, "it was there before the add-on"};
  const std::string uid = dig_text(live, "/metadata/uid");
  if (purge && claims_.contains(footing(ref))) return {forget, "an add-on's objects would go with it"};
  if (purge) return {remove, "", address, uid};
  if (head.settings.retain) return {keep, "retain"};
  if (is_precious(ref, live) || entry.kept) return {keep, "it may hold data"};
  if (volume_owners().contains(uid)) return {keep, "it owns a volume"};
  if (is_leaving && ref.is("", "Secret") && has_volumes(ref.space)) return {keep, "a volume's data may need it"};
  return {remove, "", address, uid};
}

}  // namespace slipway::addons
