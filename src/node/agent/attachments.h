// Pods' connections to the bridge, as CNI has recorded them.
#pragma once

#include "adapters/os/files.h"
#include "base/json.h"
#include "core/policy/node_rules.h"

namespace slipway::agent {

// Where libcni keeps each attachment's arguments and result, from the end of its ADD to its DEL. It outlasts a reboot.
inline const std::string kCniCache = "/var/lib/cni/results";

struct Attachment : policy::Attachment {
  Json cached;
  std::string netns;
  std::string bridge_mac;
  std::vector<Cidr> gateways;

  const Json& port_mappings() const { return dig(cached, "/capabilityArgs/portMappings"); }
  bool has_host_port(Family family) const;
};

// From an entry of libcni's cache.
Attachment read_attachment(Json cached);

// The attachments in a folder of such entries. Each is read once.
class AttachmentFolder {
 public:
  explicit AttachmentFolder(os::Path folder) : folder_(std::move(folder)) {}

  // Returns whether any has come or gone.
  bool refresh();
  // By the name of its file.
  const std::map<std::string, Attachment>& all() const { return attachments_; }

 private:
  const os::Path folder_;
  std::map<std::string, Attachment> attachments_;
};

}  // namespace slipway::agent
