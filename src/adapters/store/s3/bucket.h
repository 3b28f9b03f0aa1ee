// The few S3 calls that a store needs. Keys are below the store's prefix. Each call is retried for a bounded time.
#pragma once

#include <atomic>

#include "adapters/http/client.h"
#include "adapters/http/outbound.h"
#include "adapters/os/files.h"
#include "adapters/store/s3/settings.h"

namespace slipway::store::s3 {

struct Object {
  std::string content;
  std::string etag;
};

// Any thread may call it.
class Bucket {
 public:
  // Credentials and AWS_CA_BUNDLE come from the environment.
  explicit Bucket(BucketAddress address, const http::Outbound& outbound = {});
  Bucket(BucketAddress address, Credentials credentials, const http::Outbound& outbound);

  std::string where(const std::string& key) const;
  // The server's time, so that hosts whose clocks differ agree on when a lease ends.
  WallClock::time_point now() const { return WallClock::now() + lead_.load(); }

  std::optional<Object> get(const std::string& key);
  void put(const std::string& key, const std::string& content);
  // Writes if the object has that ETag, or for "", if there is no object. Returns the new ETag, or nothing if the
  // condition failed. That can be because an earlier try, whose reply was lost, succeeded: read the object to tell.
  std::optional<std::string> put_if(const std::string& key, const std::string& content, const std::string& etag);
  void remove(const std::string& key);
  // For objects of any size, a few megabytes at a time. One that is not whole never appears.
  void upload(const std::string& key, const os::Path& file, const std::stop_token& stop = {});
  // Throws an Error of kind `invalid` if there is no such object.
  void download(const std::string& key, const http::BodySink& sink);
  std::map<std::string, int64_t> sizes(const std::string& prefix);
  // By key, of the objects that are not empty.
  StringMap etags(const std::string& prefix);

  // What follows `prefix` in each key that has it; and the same up to the next slash, for keys that have one.
  Strings keys(const std::string& prefix) { return list(prefix, false); }
  Strings folders(const std::string& prefix) { return list(prefix, true); }

  // Throws unless the server refuses a write whose condition fails. It writes only to an object kept for this.
  void check_conditional_writes();

  // Entries asked for in one request.
  int page_size = 1000;

 private:
  Call call_for(const std::string& method, const std::string& key) const;
  http::Response send(const Call& call, const std::string& action);
  Strings list(const std::string& prefix, bool only_folders);
  void each_page(const std::string& prefix, bool only_folders, const std::function<void(const std::string&)>& take);

  const BucketAddress address_;
  const http::Url url_;
  const Credentials credentials_;
  http::Client client_;
  std::atomic<Duration> lead_{0s};
};

}  // namespace slipway::store::s3
