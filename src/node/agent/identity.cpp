#include "node/agent/identity.h"

#include "adapters/os/files.h"
#include "adapters/pki/keys.h"
#include "base/error.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"
#include "node/host/state_file.h"

namespace slipway::agent {
namespace {

os::Path key_file() { return layout::kData + "/node.key"; }

// Nothing unless the file holds a private key, which may come after certificates.
std::optional<Secret> key_in(const os::Path& file) {
  const std::string text = os::read_file_if_present(file).value_or("");
  const size_t start = text.rfind("-----BEGIN ");
  if (start == std::string::npos) return std::nullopt;
  try {
    Secret key(text.substr(start));
    pki::public_key(key);
    return key;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool is_key_of(const RosterEntry& node, const std::optional<Secret>& key) {
  return key && trim(pki::public_key(*key)) == trim(node.public_key);
}

}  // namespace

Secret node_key() {
  const os::Fd lock = os::lock_file(layout::kRun + "/node-key.lock", 30s);
  if (!lock) throw Error(ErrorKind::locked, "another process is making the node's key");
  // An enrolled node's is the key that its certificate is for, since that is the one that the cluster knows.
  if (auto key = os::exists(layout::kEnrolment) ? key_in(layout::certificate("agent")) : std::nullopt)
    return std::move(*key);
  if (auto key = key_in(key_file())) return std::move(*key);
  if (os::exists(key_file())) throw Error(ErrorKind::failed, "{} is damaged", key_file().native());
  Secret key = pki::new_key();
  os::write_file(key_file(), key.reveal(), 0600);
  return key;
}

std::string node_key_damage(const RosterEntry& node) {
  if (is_key_of(node, key_in(key_file()))) return "";
  return key_file().native() + (os::exists(key_file()) ? " is damaged" : " is missing");
}

void repair_node_key(const RosterEntry& node) {
  const auto key = key_in(layout::certificate("agent"));
  if (!node_key_damage(node).empty() && is_key_of(node, key)) os::write_file(key_file(), key->reveal(), 0600);
}

void enrol(const Enrolment& fresh) {
  if (const auto old = enrolment(); old && (old->cluster_id != fresh.cluster_id || old->node != fresh.node)) {
    throw Error(ErrorKind::conflict, "this machine is already node {} of cluster {}", old->node, old->cluster_id);
  }
  os::write_file(layout::certificate("agent"), fresh.certificate + node_key().reveal(), 0600);
  host::write_state(layout::kEnrolment, encode_stored(fresh), 0644);
}

void obey(const std::string& operators_authority) {
  Enrolment own = enrolment().value();
  if (operators_authority.empty() || own.operators_authority == operators_authority) return;
  own.operators_authority = operators_authority;
  host::write_state(layout::kEnrolment, encode_stored(own), 0644);
}

std::optional<Enrolment> enrolment() {
  std::optional<Enrolment> found;
  host::read_state_text(layout::kEnrolment, [&](const std::string& text) {
    auto decoded = decode_stored<Enrolment>(text, layout::kEnrolment);
    if (decoded.cluster_id.empty() || decoded.node.empty() || decoded.operators_authority.empty())
      throw Error(ErrorKind::failed, "{} names no cluster, node or CA", layout::kEnrolment);
    found = std::move(decoded);
  });
  return found;
}

void enrol_again(const NodeConfig& config) {
  if (enrolment()) return;
  host::write_state(layout::kEnrolment,
                    encode_stored(Enrolment{config.cluster_id, config.node.name, config.operators_authority}), 0644);
}

}  // namespace slipway::agent
