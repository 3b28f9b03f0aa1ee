// Stores to test with: a folder, or a prefix of its own in a real S3 server on loopback.
#pragma once

#include "adapters/store/cluster_store.h"
#include "adapters/store/objects.h"
#include "support/errors.h"
#include "support/variable.h"

namespace slipway::store {

enum class Kind { folder, bucket };
void PrintTo(Kind kind, std::ostream* out);

// The server starts on first use, and ends with this program. If it cannot, this throws.
BucketAddress new_bucket_address();

class TestStore {
 public:
  explicit TestStore(Kind kind);

  // All that is stored, as someone who can read the disk or the bucket sees it.
  std::string raw_bytes() const;

 private:
  // In memory, since every write is synced.
  os::TempDir folder_{"/dev/shm"};

 public:
  const Location location;
};

// Cheap to derive, unlike a real one.
inline StoreKey quick_key(const std::string& text) { return {Secret(text), "the test's key", 4}; }

// The least that a store takes for whole.
ClusterKeys keys_of(const std::string& text);
Cluster record_at(int revision, const std::string& id = "abc");

// Gives cluster "demo" a record, a revision, a journal, keys ("ca-key") with an older copy, and secret "password"
// ("hunter2").
void fill(const Location& root, const std::string& id = "0123456789ab", const std::optional<StoreKey>& key = {});

struct Crash {};

// Throws Crash in place of a change once `changes_left` has run out. A removal of several files counts as several.
std::unique_ptr<Objects> crashing(std::unique_ptr<Objects> objects, int& changes_left);

}  // namespace slipway::store
