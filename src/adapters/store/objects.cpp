#include "adapters/store/objects.h"

#include "adapters/os/user.h"
#include "adapters/store/folder.h"
#include "adapters/store/s3/bucket.h"
#include "adapters/store/s3/objects.h"

namespace slipway::store {

std::unique_ptr<Objects> open_objects(const Location& root, const std::string& cluster, Duration lease) {
  if (root.bucket()) return s3::open_objects(*root.bucket(), "clusters/" + cluster + "/", lease);
  return open_folder(root.folder().value() / "clusters" / cluster, lease);
}

Strings names_in(const Location& root) {
  if (root.bucket()) return s3::Bucket(*root.bucket()).folders("clusters/");
  const os::AsInvokingUser user;
  return os::list_directory(root.folder().value() / "clusters");
}

}  // namespace slipway::store
