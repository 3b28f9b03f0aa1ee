// What the cluster itself holds of each add-on, in slipway-system, so that the steward needs nothing else.
#pragma once

#include <optional>

#include "adapters/addons/kinds.h"
#include "base/json.h"

namespace slipway::addons {

// What was rendered. It never changes.
struct Release {
  std::vector<Json> objects;
  std::vector<Json> hooks;
  Strings hidden;  // the secret values that went into it

  std::string digest() const;
};

struct Revision {
  int number = 0;
  std::string digest;  // of its release
  int parts = 0;
  std::string source;                 // for people
  std::string inputs;                 // a digest of all that it was rendered from, but for the list of APIs
  std::map<std::string, bool> asked;  // the APIs that its chart may ask about, and whether each was there
  bool operator==(const Revision&) const = default;
};

// One object that the add-on has, or may have, applied.
struct Entry {
  Address address;
  size_t index = 0;      // in the latest release
  std::string digest;    // of the object as that gives it
  std::string stamp;     // as stamp_of() gave it once it was applied
  bool adopted = false;  // it was there before, so it is never deleted
  bool kept = false;     // the add-on has dropped it, and it stays
};

// What the spec says that is not rendered.
struct Settings {
  std::string space = "default";
  std::string pod_security;
  Strings after;
  Strings yield_to;
  bool retain = false;
  bool operator==(const Settings&) const = default;
};

namespace state {
constexpr const char* kApplying = "applying";
constexpr const char* kFailed = "failed";
constexpr const char* kApplied = "applied";
constexpr const char* kRemoving = "removing";
constexpr const char* kRemoved = "removed";  // but for what is kept
}  // namespace state

// All that an observer may read of an add-on.
struct Summary {
  std::string name;
  std::string state;
  int revision = 0;
  std::string source;
  std::string space;
  size_t objects = 0;
  size_t kept = 0;
  std::string inventory;  // changes when that does
  bool operator==(const Summary&) const = default;
};

struct Head {
  std::string name;
  std::string state;
  std::string nonce;  // tells its hooks from those of an earlier add-on of its name
  Settings settings;
  std::vector<Revision> revisions;         // the latest few, oldest first
  std::map<std::string, Entry> inventory;  // by Ref::key()
  int settled = 0;                         // the latest revision that was applied to the end
  Strings hooks_done;                      // since then

  Summary summary() const;
};

struct Pause {
  std::string who;
  std::string time;
  std::string message;
  bool operator==(const Pause&) const = default;
};

struct Overview {
  std::map<std::string, Summary> addons;
  std::optional<Pause> pause;
};

// The ConfigMaps that an Overview is made of, and making one from their data by name.
std::string overview_collection();
Overview overview_of(const std::map<std::string, StringMap>& tables);

class Records {
 public:
  explicit Records(kube::Client& client) : client_(client) {}

  // On a cluster that was built elsewhere: makes the namespace, and notes the name of the spec.
  void move_in(const std::string& tenant);
  std::string tenant();
  Overview overview();
  std::optional<Pause> pause();
  void set_pause(const std::optional<Pause>& pause);

  std::map<std::string, Head> heads();
  std::optional<Head> head(const std::string& name);
  void save(const Head& head);
  // With all of its releases.
  void erase(const std::string& name);

  // Nothing if a part of it is gone.
  std::optional<Release> release(const std::string& name, const Revision& revision);
  // Returns the number of its parts.
  int store(const std::string& name, const Release& release);
  // Deletes the releases that none of its revisions names.
  void sweep(const Head& head);

 private:
  kube::Client& client_;
};

// The object as it is sent to the API.
Json as_applied(Json object, const Entry& entry, const std::string& addon);
// For Entry::digest.
std::string digest_of(const Json& object);

}  // namespace slipway::addons
