// Why a pod does not start, from its events.
#pragma once

#include <map>
#include <mutex>

#include "adapters/kube/client.h"
#include "engine/ports/kubernetes.h"

namespace slipway::kube {

// May be used from several threads.
class PodEvents {
 public:
  // A refusal is fatal once it has been repeated since the pod was first asked about. An older one may have been
  // mended, and a single one may be the runtime's own restart.
  ports::PodWarning warning_of(Client& client, const Json& pod);

 private:
  struct Watched {
    int64_t refusals_at_first = 0;
    SteadyClock::time_point asked;
    ports::PodWarning latest;
  };

  std::mutex mutex_;
  std::map<std::string, Watched> pods_;  // by uid
};

}  // namespace slipway::kube
