#include "adapters/store/location.h"

#include "adapters/os/process.h"
#include "adapters/os/user.h"
#include "adapters/store/s3/settings.h"
#include "base/error.h"

namespace slipway::store {

std::string Location::str() const {
  if (folder_) return *folder_;
  std::string text = fmt::format("s3://{}/{}", bucket_->bucket, bucket_->prefix);
  text.pop_back();
  return text;
}

std::string Location::in_full() const {
  if (folder_) return *folder_;
  return fmt::format("{}?region={}{}{}", str(), bucket_->region,
                     bucket_->endpoint.empty() ? "" : "&endpoint=", bucket_->endpoint);
}

Location locate(const std::string& chosen) {
  const std::string text = chosen.empty() ? os::environment("SLIPWAY_STATE") : chosen;
  // A slash too few must not make a folder called "s3:".
  if (lower(trim(text)).starts_with("s3:")) return Location(s3::parse_address(trim(text), os::environment));
  if (contains(text, "://")) {
    throw Error(ErrorKind::invalid, "a store at {}:// is not supported", text.substr(0, text.find(':')))
        .next("give a folder, or s3://BUCKET/PREFIX");
  }
  if (!text.empty()) return Location(std::filesystem::absolute(text));
  const os::Path base = os::environment("XDG_STATE_HOME");
  return Location((base.is_absolute() ? base : os::invoking_home() / ".local/state") / "slipway");
}

}  // namespace slipway::store
