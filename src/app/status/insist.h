// Repeating the requests of `check`. For this folder only.
#pragma once

#include "base/error.h"
#include "base/time.h"

namespace slipway::app {

constexpr int kCheckAttempts = 4;

// A connection that a balancer has closed, or an apiserver that is restarting, says nothing about the nodes.
template <typename Request>
auto insist(const Request& request) {
  for (int attempt = 1;; ++attempt) {
    try {
      return request();
    } catch (const Error& error) {
      const bool passing = error.kind() == ErrorKind::unavailable || error.kind() == ErrorKind::outcome_unknown;
      if (!passing || attempt == kCheckAttempts) throw;
    }
    sleep_for(500ms * attempt);
  }
}

}  // namespace slipway::app
