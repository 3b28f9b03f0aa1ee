// Requests to the Kubernetes API.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "adapters/http/client.h"
#include "base/json_fwd.h"

namespace slipway::kube {

// Opens a connection that leads to an apiserver, whose certificate always has the loopback address.
using Connect = std::function<os::Fd(const Deadline&)>;

// How much of each object a list or a watch gives.
enum class Part { whole, metadata };

// Whether the client may exempt Slipway's own writes from a webhook or a policy that refuses one. See admission.h.
enum class Exemptions : bool { never, as_needed };

// May be used from several threads.
class Client {
 public:
  // `credentials` is asked before each request, so that a renewed certificate is used at once. With empty
  // ones there is no TLS, which is for a proxy on a private socket.
  Client(Connect connect, std::function<http::Credentials()> credentials, std::stop_token stop = {},
         Exemptions exemptions = Exemptions::never);

  // A refusal throws, with the server's own message. HTTP 409 and 410 are of kind `conflict`.
  Json get(const std::string& path, const std::string& accept = "");
  // Null when there is no such object.
  Json find(const std::string& path);
  std::string get_text(const std::string& path);
  Json create(const std::string& collection, const Json& object);
  Json replace(const std::string& path, const Json& object);
  void merge(const std::string& path, const Json& patch);
  // Server-side apply, taking over fields that others hold.
  void apply(const Json& object, const std::string& manager);
  // The same for any kind. Returns the object as it then is, or for a dry run, as it would be.
  Json apply_at(const std::string& path, const Json& object, const std::string& manager, bool dry_run = false);
  // It is no error if it is already gone.
  void remove(const std::string& path);
  // Only the object with that uid, and after it whatever it owns.
  void remove(const std::string& path, const std::string& uid);

  // For a refusal that the caller has to read.
  http::Response post(const std::string& path, const Json& object);

  // Gives each item of a collection to `take`, a page at a time. Returns the list's resource version.
  std::string list(const std::string& collection, const std::function<void(const Json&)>& take,
                   Part part = Part::whole);
  // Gives each line of a long response to `take`.
  void stream(const std::string& path, Duration limit, const std::function<void(std::string_view)>& take,
              Part part = Part::whole);

 private:
  http::Response send(const http::Request& request, Duration limit = 10s, const http::BodySink& sink = {});
  http::Response send_once(const http::Request& request, Duration limit, const http::BodySink& sink = {});
  http::Response send_own_write(const http::Request& request, Duration limit);

  Connect connect_;
  std::function<http::Credentials()> credentials_;
  std::stop_token stop_;
  Exemptions exemptions_;
  std::mutex mutex_;
  http::Credentials current_;
  std::shared_ptr<http::Client> http_;
};

// A node's own access: through its HAProxy, with one of the certificates on its disk.
Client node_client(int proxy_port, const std::string& certificate, std::stop_token stop);

// Right for the kinds that Slipway itself applies.
std::string path_of(const Json& object);
std::string with_query(const std::string& path, const std::string& name, const std::string& value);

}  // namespace slipway::kube
