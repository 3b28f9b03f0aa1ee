#include "node/agent/attachments.h"

#include <algorithm>

#include "base/error.h"
#include "core/model/layout.h"

namespace slipway::agent {

bool Attachment::has_host_port(Family family) const {
  return std::ranges::any_of(port_mappings(), [&](const Json& mapping) {
    const auto address = IpAddress::parse(dig_text(mapping, "/HostIP"));
    return !address || address->family() == family;
  });
}

Attachment read_attachment(Json cached) {
  Attachment attachment;
  StringMap arguments;
  for (const Json& pair : dig(cached, "/cniArgs")) arguments[pair.at(0).get<std::string>()] = pair.at(1);
  attachment.pod = arguments["K8S_POD_NAMESPACE"] + "/" + arguments["K8S_POD_NAME"];
  attachment.sandbox_uid = arguments["K8S_POD_UID"];
  for (const Json& link : dig(cached, "/result/interfaces")) {
    if (!dig_text(link, "/sandbox").empty()) {
      attachment.netns = dig_text(link, "/sandbox");
      attachment.mac = dig_text(link, "/mac");
    } else if (dig_text(link, "/name") == layout::kBridge) {
      attachment.bridge_mac = dig_text(link, "/mac");
    } else {
      attachment.veth = dig_text(link, "/name");
    }
  }
  for (const Json& entry : dig(cached, "/result/ips")) {
    const auto address = Cidr::parse(dig_text(entry, "/address"));
    const auto gateway = IpAddress::parse(dig_text(entry, "/gateway"));
    if (address) attachment.addresses.push_back(address->address);
    if (address && gateway) attachment.gateways.push_back({*gateway, address->prefix});
  }
  std::ranges::sort(attachment.addresses);
  attachment.cached = std::move(cached);
  return attachment;
}

bool AttachmentFolder::refresh() {
  const Strings files = os::list_directory(folder_);
  bool differs =
      std::erase_if(attachments_, [&](const auto& pod) { return !std::ranges::binary_search(files, pod.first); }) > 0;
  for (const std::string& file : files) {
    if (!file.starts_with("slipway-") || attachments_.contains(file)) continue;
    try {
      attachments_.emplace(file, read_attachment(parse_json(os::read_file(folder_ / file))));
      differs = true;
    } catch (const Error&) {
      // It is being written or deleted.
    }
  }
  return differs;
}

}  // namespace slipway::agent
