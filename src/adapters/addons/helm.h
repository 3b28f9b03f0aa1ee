// Helm's own binary, run with none of the operator's repositories, plugins or clusters.
#pragma once

#include <set>

#include "adapters/assets/secrets.h"
#include "adapters/http/outbound.h"
#include "adapters/os/files.h"
#include "core/model/spec.h"

namespace slipway::addons {

struct Helm {
  os::Path program;
  http::Outbound outbound;
};

// From its repository into `folder`, checked against its digest. Returns the archive.
os::Path pull_chart(const Helm& helm, const ChartSource& chart, const std::vector<Registry>& registries,
                    const assets::Secrets& secrets, const os::Path& folder);

struct Templating {
  std::string release;
  std::string space;
  Version kubernetes;
  std::set<std::string> apis;
  bool is_upgrade = false;
  os::Path kubeconfig;  // for `lookup`, which finds nothing without one
  std::string values;
};

// Its objects and its hooks, as YAML.
std::string template_chart(const os::Path& helm, const os::Path& chart, const Templating& with);

// What a chart's templates, and its subcharts', may ask of the cluster.
struct Questions {
  std::set<std::string> apis;
  bool looks_up = false;
};
Questions questions_of(const os::Path& chart);

}  // namespace slipway::addons
