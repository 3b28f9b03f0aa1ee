// A cluster's head in a bucket: the one object that ever changes, and only by a conditional write.
//
// It holds the lock, and names the objects that make up each file. Those are written once, under new names, and count
// only when the head names them. Whoever takes the lock changes the head's ETag. So a holder that was paused, for
// however long, can change nothing afterwards. A head is never deleted, since a deletion cannot be made conditional.
#pragma once

#include <mutex>
#include <thread>

#include "adapters/store/lease.h"
#include "adapters/store/s3/bucket.h"
#include "core/model/cluster.h"

namespace slipway::store::s3 {

constexpr const char* kHead = "head.json";

struct Head {
  Fence fence;
  StringMap claim;
  std::map<std::string, Strings> files;  // the versions whose objects, FILE@VERSION, are joined to make each
  std::string journal_tail;              // lines that are not yet in an object
  std::string write_id;                  // tells whose write this was, and keeps an ETag from ever coming back
  std::string etag;                      // empty if there is no head yet
};

// `folder` ends in a slash. Throws if there is no head but there are other objects.
Head read_head(Bucket& bucket, const std::string& folder);
// Every object of the cluster's, named by the head or not.
Strings objects_in(Bucket& bucket, const std::string& folder);

class HeadLock {
 public:
  // Throws an Error of kind `locked` that names the holder. One that has died on this host is not waited for.
  HeadLock(Bucket& bucket, std::string folder, std::string holder, Takeover takeover, Duration lease);
  HeadLock(const HeadLock&) = delete;
  ~HeadLock();

  // As this holder last wrote it.
  Head head() const;
  // Each throws an Error of kind `locked` once the lock has passed to another. This one makes no request while renewals
  // are getting through.
  Fence fence();
  // `edit` may be called more than once.
  void change(const std::function<void(Head&)>& edit);

 private:
  // For this long after a write, the holder takes the lock to be still its own.
  Duration trust() const { return lease_ / 6; }
  bool is_confirmed_within(Duration age) const;
  void renew_if_older_than(Duration age);
  void commit(const std::function<void(Head&)>& edit, Duration lease);
  bool try_write(Head next, Duration lease);

  Bucket& bucket_;
  const std::string folder_;
  const std::string holder_;
  const std::string token_;
  const Duration lease_;
  std::mutex writing_;
  mutable std::mutex mutex_;  // for the two below; never held during a request
  Head head_;                 // another's, once the lock is lost
  WallClock::time_point confirmed_;
  std::jthread renewer_;
};

}  // namespace slipway::store::s3
