// The person who ran the command, who under sudo is not the user that it runs as.
#pragma once

#include <string>
#include <string_view>

#include "adapters/os/files.h"

namespace slipway::os {

bool is_root();
// Throws, saying how to run it, unless this is root.
void require_root(std::string_view what);

Path invoking_home();
// "user@host".
std::string invoking_identity();

// While it lives, this thread opens and makes files as the invoking user. So what root leaves in that user's folders
// belongs to them, and a link there leads nowhere that they could not go themselves.
class AsInvokingUser {
 public:
  AsInvokingUser();
  AsInvokingUser(const AsInvokingUser&) = delete;
  ~AsInvokingUser();

 private:
  int previous_uid_ = -1;
  int previous_gid_ = -1;
};

}  // namespace slipway::os
