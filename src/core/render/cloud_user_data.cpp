// user_data() of core/render/cloud.h.
#include <fmt/core.h>

#include "base/encoding.h"
#include "base/json.h"
#include "core/data/embedded.h"
#include "core/model/layout.h"
#include "core/render/cloud.h"

namespace slipway::render {
namespace {

const std::string kVolumeScript = "/etc/slipway-volume.sh";

struct File {
  std::string path;
  int mode;
  std::string content;
};

std::vector<File> login_files(const Strings& authorized_keys, const Secret& host_key) {
  std::vector<File> files = {{kCloudAuthorizedKeys, 0644, join(authorized_keys, "\n") + "\n"},
                             {"/etc/sudoers.d/" + kCloudUser, 0440, kCloudUser + " ALL=(ALL) NOPASSWD: ALL\n"}};
  std::string sshd = "PasswordAuthentication no\nAuthorizedKeysFile .ssh/authorized_keys /etc/ssh/authorized_keys.%u\n";
  // Not at a usual path, where cloud-init or a guest agent would put a new one.
  if (!host_key.reveal().empty()) {
    files.push_back({kCloudHostKey, 0600, host_key.reveal()});
    sshd += "HostKey " + kCloudHostKey + "\n";
  }
  files.push_back({"/etc/ssh/sshd_config.d/00-slipway.conf", 0644, sshd});
  return files;
}

// It stays plain text in both formats, for the module to fill in the devices.
std::string volumes_unit(const MachineSpec& shape) {
  std::string mounts;
  const auto mount = [&](const VolumeSpec& volume, const std::string& folder, const char* use) {
    if (volume.size > 0) mounts += fmt::format("ExecStart=/bin/sh {} {} @{}@\n", kVolumeScript, folder, use);
  };
  mount(shape.etcd_volume, layout::kEtcdData, "etcd");
  mount(shape.container_volume, layout::kContainerdRoot, "containers");
  return mounts.empty() ? "" : expand(embedded("manifests/cloud/" + kVolumesUnit), {{"mounts", mounts}});
}

std::string cloud_config(const std::string& hostname, std::vector<File> files, const std::string& unit) {
  Json config = {{"hostname", hostname},
                 {"manage_etc_hosts", "localhost"},
                 {"users", Json::array({{{"name", kCloudUser}, {"shell", "/bin/bash"}}})}};
  if (!unit.empty()) {
    files.push_back({"/etc/systemd/system/" + kVolumesUnit, 0644, unit});
    config["runcmd"].push_back(Strings{"systemctl", "enable", "--now", "--no-block", kVolumesUnit});
  }
  for (const File& file : files) {
    config["write_files"].push_back(
        {{"path", file.path}, {"permissions", fmt::format("{:04o}", file.mode)}, {"content", file.content}});
  }
  return "#cloud-config\n" + pretty(config);
}

std::string ignition(const std::string& hostname, std::vector<File> files, const std::string& unit) {
  Json config;
  config["ignition"]["version"] = "3.3.0";
  config["passwd"]["users"].push_back({{"name", kCloudUser}});
  files.push_back({"/etc/hostname", 0644, hostname + "\n"});
  for (const File& file : files) {
    config["storage"]["files"].push_back({{"path", file.path},
                                          {"mode", file.mode},
                                          {"overwrite", true},
                                          {"contents", {{"source", "data:;base64," + to_base64(file.content)}}}});
  }
  if (!unit.empty())
    config["systemd"]["units"].push_back({{"name", kVolumesUnit}, {"enabled", true}, {"contents", unit}});
  return pretty(config);
}

}  // namespace

std::string user_data(const std::string& hostname, const MachineSpec& shape, const Strings& authorized_keys,
                      const Secret& host_key) {
  std::vector<File> files = login_files(authorized_keys, host_key);
  const std::string unit = volumes_unit(shape);
  if (!unit.empty()) files.push_back({kVolumeScript, 0644, std::string(embedded("manifests/cloud/volume.sh"))});
  return (shape.user_data == "ignition" ? ignition : cloud_config)(hostname, std::move(files), unit);
}

}  // namespace slipway::render
