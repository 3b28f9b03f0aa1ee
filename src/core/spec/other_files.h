// Files that are no cluster's spec, read by the same rules.
#pragma once

#include "core/spec/binding.h"
#include "core/spec/load.h"

namespace slipway::spec {

// Throws as load() does.
void read_declared(const Source& source, const Binding& declared, const ReadFile& read_file = {});

struct PoolFile {
  std::string name;
  std::vector<Host> hosts;
};
PoolFile load_pool(const Source& source);

}  // namespace slipway::spec
