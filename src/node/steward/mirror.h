// A collection's summaries, which are changed in place: an event costs the same however many there are.
#pragma once

#include <mutex>
#include <optional>

#include "adapters/kube/follow.h"
#include "base/background_tasks.h"

namespace slipway::steward {

template <typename Summary>
class Mirror {
 public:
  using All = std::map<std::string, Summary>;

  // Follows the collection in a task of that name. It calls `changed` after the list, and whenever a summary changes.
  void start(BackgroundTasks& tasks, const std::string& name, int api_proxy_port, const std::string& path,
             Summary (*summarize)(const Json&), const std::function<void()>& changed) {
    tasks.start(name, [=, this](BackgroundTask& task) {
      kube::Client client = kube::node_client(api_proxy_port, "steward", task.stop());
      follow(client, path, summarize, [&] {
        task.succeeded();
        changed();
      });
    });
  }

  // Gives `reader` the summaries with no copy, while events wait. Returns false if it has not been listed yet.
  bool read(const std::function<void(const All&)>& reader) const {
    const std::scoped_lock lock(mutex_);
    if (all_) reader(*all_);
    return all_.has_value();
  }

  // Nothing until it has been listed.
  std::optional<All> all() const {
    const std::scoped_lock lock(mutex_);
    return all_;
  }

  std::optional<Summary> find(const std::string& name) const {
    const std::scoped_lock lock(mutex_);
    return all_ && all_->contains(name) ? std::optional(all_->at(name)) : std::nullopt;
  }

 private:
  // Ends only by throwing.
  void follow(kube::Client& client, const std::string& path, Summary (*summarize)(const Json&),
              const std::function<void()>& changed) {
    // What was known stands until the new list is whole.
    std::optional<All> listing = All();
    bool differs = true;
    const auto put = [&](const std::string& name, const Json& object) {
      Summary summary = summarize(object);
      const std::scoped_lock lock(mutex_);
      const auto [known, is_new] = (listing ? *listing : *all_).try_emplace(name);
      differs |= is_new || known->second != summary;
      known->second = std::move(summary);
    };
    const auto remove = [&](const std::string& name) {
      const std::scoped_lock lock(mutex_);
      differs |= (listing ? *listing : *all_).erase(name) > 0;
    };
    const auto settled = [&] {
      if (listing) {
        const std::scoped_lock lock(mutex_);
        all_ = std::exchange(listing, std::nullopt);
      }
      if (std::exchange(differs, false)) changed();
    };
    kube::list_and_watch(client, path, {put, remove, settled}, kube::Part::whole);
  }

  mutable std::mutex mutex_;
  std::optional<All> all_;
};

}  // namespace slipway::steward
