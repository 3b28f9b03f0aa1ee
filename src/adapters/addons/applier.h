// Sending an add-on's objects to the API, waiting for them, and deleting them.
#pragma once

#include "adapters/addons/records.h"
#include "base/error.h"
#include "engine/ports/addons.h"

namespace slipway::addons {

// Makes the add-on's namespace if there is none, and gives it its level.
void ensure_namespace(kube::Client& client, const Settings& settings);
// Whether that has anything to do.
bool namespace_is_due(kube::Client& client, const Settings& settings);

// Each call tries again for as long as a failure may pass.
// Whether the object has a field that its kind lacks, which the server reports as a fault of its own.
bool is_malformed(const Error& error);

class Applier {
 public:
  // `expected` has the kinds that other add-ons are about to define.
  Applier(kube::Client& api, const ports::Pacing& pace, const Kinds& expected)
      : client(api), pacing(pace), expected_(expected) {}

  void retry(const std::function<void()>& call) const;
  // Calls `work` for each index, a few at once.
  void for_each(size_t count, const std::function<void(size_t)>& work) const;

  // Waits until its kind is served.
  Address locate(const Json& object, const std::string& space);
  Json apply(const Address& address, const Json& object) const;
  // Returns once it is gone.
  void remove(const Address& address, const std::string& uid) const;
  // With `to_the_end`, a Pod is not done until it has succeeded.
  void await(std::vector<Address> addresses, bool to_the_end = false) const;

  kube::Client& client;
  const ports::Pacing& pacing;

 private:
  const Kinds& expected_;
  Kinds served_;
};

}  // namespace slipway::addons
