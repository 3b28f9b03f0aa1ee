// From a spec to the exact programs and images that its cluster runs, all present and verified in the cache.
#pragma once

#include <string>

#include "adapters/assets/cache.h"
#include "adapters/assets/report.h"
#include "adapters/assets/secrets.h"
#include "core/model/assets.h"
#include "core/model/spec.h"

namespace slipway::assets {

// The spec's source; else "packages" when micromamba, mamba or conda is on PATH; else "upstream". It uses no network,
// and is safe to print: a mirror's password is masked here, and resolve() and restore() read it from the spec.
std::string choose_source(const Spec& spec);

// Fetches what is missing or damaged. When nothing is, it starts no program and uses no network, except to ask an
// imageRepository for static pods' images. `secrets` are for that.
AssetSet resolve(const Spec& spec, const std::string& source, Cache& cache, const Report& report,
                 const Secrets& secrets = {});

// Those of the spec's programs that the cache is known to hold. It fetches nothing, and hashes nothing.
std::vector<Program> cached_programs(const Spec& spec, const Cache& cache);

// The set for an edited spec. Each program whose request is the same stays as it is, and so does one that the spec does
// not pin and that the source now gives in an older release. When nothing is asked to change, it does no work.
AssetSet update(const Spec& from, const AssetSet& assets, const Spec& to, Cache& cache, const Report& report,
                const Secrets& secrets = {});

// Makes sure that the cache holds every blob of a recorded set, or fails naming one that the source no longer gives.
void restore(const Spec& spec, const AssetSet& recorded, Cache& cache, const Report& report);

// One of the catalogue's tools, from the same source.
Program resolve_tool(const Spec& spec, const std::string& name, Cache& cache, const Report& report);

// What a plan should say about the spec's versions.
Strings warnings_about(const Spec& spec);

}  // namespace slipway::assets
