// Operations: taking them in, and carrying out those that no other server is.
//
// An order is in its cluster's tenancy before it is answered, and stays there until it has ended. A server claims it
// for a lease, and whoever finds the claim dead carries it out again. The cluster's own lock is what keeps two runs
// apart.
#pragma once

#include <atomic>
#include <list>
#include <semaphore>
#include <thread>

#include "frontends/server/child.h"
#include "frontends/server/fleet.h"

namespace slipway::server {

class Runner {
 public:
  Runner(store::Location root, store::Documents& documents, Fleet& fleet, int most)
      : root_(std::move(root)), documents_(documents), fleet_(fleet), most_(most) {}

  // Throws an Error of kind `conflict` if another is under way, or has come since `seen`. A deletion cancels any other.
  OperationLog submit(const Entry& seen, Order order, const std::function<void(Tenancy&)>& also = {});
  // As a client is to see it.
  std::optional<OperationLog> find(const std::string& id);
  // For an order that leaves no record. Returns its result, or throws its error.
  std::string ask(const Entry& seen, Order order, const std::stop_token& stop);

  // Until it is stopped. What is under way is then left at a safe point, for the next server.
  void run(const std::stop_token& stop);
  void forget_old_logs();

  size_t running() const { return running_; }
  // By "KIND STATE", of those that this server has ended.
  std::map<std::string, int> tally() const { return tally_.get(); }

 private:
  class Job;

  const store::Location root_;
  store::Documents& documents_;
  Fleet& fleet_;
  const size_t most_;
  os::Event wake_;
  std::atomic<size_t> running_ = 0;
  std::counting_semaphore<> asking_{4};
  std::mutex counting_;
  Guarded<std::map<std::string, int>> tally_;
};

}  // namespace slipway::server
