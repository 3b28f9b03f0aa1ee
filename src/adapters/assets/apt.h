// Debian packages, fetched by apt and unpacked by dpkg-deb, with nothing installed and no change to apt's own state.
#pragma once

#include <optional>
#include <string>

#include "adapters/http/outbound.h"
#include "adapters/os/process.h"

namespace slipway::assets {

// The running distribution, from os-release.
struct Distribution {
  std::string id;        // "debian"
  std::string codename;  // "bookworm"
};
Distribution distribution();

class Apt {
 public:
  // The system's repositories, through the system's package lists until refresh(). It works in `folder`.
  Apt(os::Path folder, const http::Outbound& outbound);
  // One suite of the Debian mirror that the system uses, which needs a refresh(). Nothing if there is no such mirror.
  static std::optional<Apt> for_suite(const os::Path& folder, const std::string& suite, const http::Outbound& outbound);

  // Fetches package lists of its own.
  void refresh();
  bool refreshed() const { return refreshed_; }

  // Debian's version strings for a package, with apt's own choice first.
  Strings versions(const std::string& package) const;
  // Downloads one version of the packages, and returns a folder that holds their files.
  os::Path unpack(const Strings& packages, const std::string& version);
  // The same for apt's choice of them, with all that they depend on.
  os::Path unpack_with_dependencies(const Strings& packages);

 private:
  os::Path download(const Strings& requests, const std::string& label);
  os::Output run(const char* program, const Strings& arguments, const os::Path& directory = {}) const;

  os::Path folder_;
  StringMap environment_;
  StringMap options_;
  bool refreshed_ = false;
  std::string refresh_trouble_;
  int downloads_ = 0;
};

}  // namespace slipway::assets
