// Keeping a small summary of a collection current, by listing it and then watching it.
#pragma once

#include <map>

#include "adapters/kube/client.h"

namespace slipway::kube {

// Whole objects go by their names, unless the collection spans namespaces. Those, and metadata, go by "NAMESPACE/NAME".
struct Watcher {
  std::function<void(const std::string& name, const Json& object)> put;
  std::function<void(const std::string& name)> remove;
  std::function<void()> settled;  // after the list, and after each event
};

// Ends only by throwing: when the connection breaks, the history has gone, or the client is stopped.
[[noreturn]] void list_and_watch(Client& client, const std::string& collection, const Watcher& watcher, Part part);

// Keeps `summarize(object)` for each object, and calls `changed` after the list and whenever a summary changes. So
// churn in fields that the summary leaves out costs only the parsing.
template <typename Summary>
[[noreturn]] void follow(Client& client, const std::string& collection,
                         const std::function<Summary(const Json&)>& summarize,
                         const std::function<void(const std::map<std::string, Summary>&)>& changed,
                         Part part = Part::whole) {
  std::map<std::string, Summary> summaries;
  bool differs = true;
  const auto put = [&](const std::string& name, const Json& object) {
    Summary summary = summarize(object);
    const auto known = summaries.find(name);
    differs |= known == summaries.end() || known->second != summary;
    summaries.insert_or_assign(name, std::move(summary));
  };
  const auto remove = [&](const std::string& name) { differs |= summaries.erase(name) > 0; };
  const auto settled = [&] {
    if (std::exchange(differs, false)) changed(summaries);
  };
  list_and_watch(client, collection, {put, remove, settled}, part);
}

// An object of strings, such as labels or a ConfigMap's data. Null is empty.
StringMap string_map(const Json& object);

}  // namespace slipway::kube
