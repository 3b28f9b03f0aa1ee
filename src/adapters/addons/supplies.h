// What rendering takes from outside the cluster: files by URL, charts, and Helm itself.
#pragma once

#include "adapters/assets/inventory.h"

namespace slipway::addons {

// Each is called only when it is needed.
struct Outside {
  std::function<assets::Cache&()> cache;
  assets::Secrets secret;
  assets::Report report;
};

// A bundle or a mirror that is the spec's source of assets is asked first.
class Supplies {
 public:
  Supplies(const Spec& of_spec, const Outside& from) : spec(of_spec), outside(from) {}

  os::Path helm();
  os::Path file(const std::string& url, const std::string& sha256);
  // Its folder or its archive.
  os::Path chart(const ChartSource& chart);
  // What a path, or an http, https or s3 URL, gives now.
  std::string current(const std::string& location);

  const Spec& spec;
  const Outside& outside;
  assets::Extras used;

 private:
  // The digest of what the bundle has from there, or "".
  std::string in_bundle(const std::string& origin);
  os::Path note(const std::string& name, const std::string& origin, const std::string& sha256);

  os::Path helm_;
};

// For people, and with no password.
std::string describe(const ChartSource& chart);

}  // namespace slipway::addons
