#include "adapters/kube/follow.h"

#include "base/error.h"
#include "base/json.h"

namespace slipway::kube {

void list_and_watch(Client& client, const std::string& collection, const Watcher& watcher, Part part) {
  const auto name_of = [part, is_in_one = contains(collection, "/namespaces/")](const Json& object) {
    const std::string space = dig_text(object, "/metadata/namespace");
    return (part == Part::whole && (is_in_one || space.empty()) ? "" : space + "/") +
           dig_text(object, "/metadata/name");
  };
  std::string version = client.list(
      collection, [&](const Json& item) { watcher.put(name_of(item), item); }, part);
  watcher.settled();
  const auto take = [&](std::string_view line) {
    const Json event = parse_json(line);
    const std::string type = dig_text(event, "/type");
    const Json& object = dig(event, "/object");
    if (type == "ERROR") throw Error(ErrorKind::conflict, "the watch ended: {}", dig_text(object, "/message"));
    version = dig_text(object, "/metadata/resourceVersion");
    if (type == "DELETED") {
      watcher.remove(name_of(object));
    } else if (type != "BOOKMARK") {
      watcher.put(name_of(object), object);
    }
    watcher.settled();
  };
  const std::string watch = with_query(collection, "watch", "true") + "&allowWatchBookmarks=true&timeoutSeconds=300";
  while (true) {
    const auto began = SteadyClock::now();
    client.stream(with_query(watch, "resourceVersion", version), 330s, take, part);
    if (since(began) < 1s) throw Error(ErrorKind::unavailable, "the apiserver ended a watch at once");
  }
}

StringMap string_map(const Json& object) { return object.is_null() ? StringMap{} : object.get<StringMap>(); }

}  // namespace slipway::kube
