// A loopback mirror that holds a release of everything. Its layout is spelled out, so it checks the catalogue's.
#pragma once

#include "assets/support.h"

namespace slipway::assets {

class MirrorTest : public AssetsTest {
 protected:
  MirrorTest();
  // Where the mirror keeps a Kubernetes program.
  static std::string kubernetes_path(const std::string& name, const std::string& version = "1.34.3");
  void publish_kubernetes(const std::string& name, const std::string& version, const std::string& content);
  void publish_etcd(const std::string& version, const Strings& programs);

  WebServer server_;

 private:
  // With a checksum file of sha256sum's lines.
  void publish(const std::string& folder, const std::string& name, const std::string& checksums,
               const std::string& content);
};

}  // namespace slipway::assets
