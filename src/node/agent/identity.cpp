#include "node/agent/identity.h"

#include "adapters/os/files.h"
#include "adapters/pki/keys.h"
#include "base/error.h"
#include "core/codec/codec.h"
#include "core/model/layout.h"

namespace slipway::agent {

Secret node_key() {
  const os::Path file = layout::kData + "/node.key";
  const os::Fd lock = os::lock_file(layout::kRun + "/node-key.lock", 30s);
  if (!lock) throw Error(ErrorKind::locked, "another process is making the node's key");
  if (!os::exists(file)) os::write_file(file, pki::new_key().reveal(), 0600);
  return Secret(os::read_file(file));
}

void enrol(const Enrolment& fresh) {
  if (const auto old = enrolment(); old && (old->cluster_id != fresh.cluster_id || old->node != fresh.node)) {
    throw Error(ErrorKind::conflict, "this machine is already node {} of cluster {}", old->node, old->cluster_id);
  }
  os::write_file(layout::certificate("agent"), fresh.certificate + node_key().reveal(), 0600);
  os::write_file(layout::kEnrolment, encode_stored(fresh));
}

void obey(const std::string& operators_authority) {
  Enrolment own = enrolment().value();
  if (operators_authority.empty() || own.operators_authority == operators_authority) return;
  own.operators_authority = operators_authority;
  os::write_file(layout::kEnrolment, encode_stored(own));
}

std::optional<Enrolment> enrolment() {
  const auto text = os::read_file_if_present(layout::kEnrolment);
  if (!text) return std::nullopt;
  return decode_stored<Enrolment>(*text, layout::kEnrolment);
}

}  // namespace slipway::agent
