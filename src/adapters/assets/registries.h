// Container registries, reached through skopeo with the CAs and credentials that a spec gives them.
#pragma once

#include "adapters/assets/cache.h"
#include "adapters/assets/image_name.h"
#include "adapters/assets/report.h"
#include "adapters/assets/secrets.h"
#include "core/model/spec.h"

namespace slipway::assets {

// A registry that cannot be asked at all, also for want of skopeo, is an Error of kind `unavailable`.
class Registries {
 public:
  Registries(const Spec& spec, Secrets secrets, Cache& cache)
      : known_(spec.registries), secrets_(std::move(secrets)), cache_(cache) {}

  // The digest of the manifest that is served for the name's digest, or failing one for its tag.
  std::string look_up(const ImageName& name) const;
  // Throws unless the manifest is served unaltered under the name's digest.
  void check(const ImageName& name) const;

  // Every platform of an image that has a digest. Returns the SHA-256 of its OCI archive in the cache.
  std::string pull(const ImageName& name, const Report& report) const;
  // Such an archive, to the name's tag.
  void push(const std::string& sha256, const ImageName& name) const;

 private:
  // `side` begins the options for the one registry that the command reaches: "", "src-" or "dest-".
  std::string run(const Strings& command, const std::string& side, const std::string& host, const Strings& operands,
                  Duration limit) const;

  std::vector<Registry> known_;
  Secrets secrets_;
  Cache& cache_;
};

}  // namespace slipway::assets
