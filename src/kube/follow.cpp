#include "kube/follow.h"

#include "base/error.h"
#include "base/json.h"

namespace slipway::kube {

void list_and_watch(Client& client, const std::string& collection, const Watcher& watcher) {
  std::string version =
      client.list(collection, [&](const Json& item) { watcher.put(dig_text(item, "/metadata/name"), item); });
  watcher.settled();
  const auto take = [&](std::string_view line) {
    const Json event = parse_json(line);
    const std::string type = dig_text(event, "/type");
    const Json& object = dig(event, "/object");
    if (type == "ERROR") throw Error(ErrorKind::conflict, "the watch ended: {}", dig_text(object, "/message"));
    version = dig_text(object, "/metadata/resourceVersion");
    if (type == "DELETED") {
      watcher.remove(dig_text(object, "/metadata/name"));
    } else if (type != "BOOKMARK") {
      watcher.put(dig_text(object, "/metadata/name"), object);
    }
    watcher.settled();
  };
  const std::string watch = with_query(collection, "watch", "true") + "&allowWatchBookmarks=true&timeoutSeconds=300";
  while (true) {
    const auto began = SteadyClock::now();
    client.stream(with_query(watch, "resourceVersion", version), 330s, take);
    if (since(began) < 1s) throw Error(ErrorKind::unavailable, "the apiserver ended a watch at once");
  }
}

StringMap string_map(const Json& object) { return object.is_null() ? StringMap{} : object.get<StringMap>(); }

}  // namespace slipway::kube
