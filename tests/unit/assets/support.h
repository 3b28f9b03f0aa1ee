// What the tests of assets share: a web server on loopback, stand-in programs, and archives.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <mutex>
#include <thread>

#include "adapters/assets/resolve.h"
#include "adapters/http/tls.h"
#include "base/error.h"

namespace slipway::assets {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// Answers each target with its replies in turn, repeating the last, and any other with 404.
class WebServer {
 public:
  explicit WebServer(std::optional<http::TlsContext> tls = {});
  std::string url(const std::string& target = "", const std::string& user = "") const;
  void reply(const std::string& target, const Strings& replies);
  void serve(const std::string& target, const std::string& body) { reply(target, {response(200, body)}); }
  // The whole head of each request so far.
  Strings requests() const;

  static std::string response(int status, const std::string& body = "", const std::string& location = "");

 private:
  void answer(os::Fd connection);

  std::optional<http::TlsContext> tls_;
  os::Fd listener_;
  mutable std::mutex mutex_;
  std::map<std::string, Strings> replies_;
  Strings requests_;
  std::jthread thread_;
};

// Sets an environment variable for a scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  const char* name_;
  std::string previous_;
};

// An empty cache, and a spec for Kubernetes 1.34.3.
class AssetsTest : public testing::Test {
 protected:
  AssetsTest() { spec_.kubernetes.version = {1, 34, 3}; }
  // Each is one run of the CLI: a new Cache, and new warnings.
  AssetSet run_resolve();
  void run_restore(const AssetSet& recorded);
  os::Path blob(const std::string& sha256) const { return folder_.path() / "cache/sha256" / sha256; }
  void damage(const std::string& sha256) const { os::write_file(blob(sha256), "damaged"); }

  os::TempDir folder_;
  Spec spec_;
  Strings warnings_;
};

// A script that prints "NAME VERSION".
std::string fake_program(const std::string& name, const std::string& version);
std::string tar_of(const StringMap& files);
StringMap files_in(const os::Path& tar);
// Through the host's gzip, xz, zstd or bzip2.
std::string compressed(const std::string& program, const std::string& bytes);

// The message and next step of the Error, of that kind, which `action` must throw.
std::string failure(ErrorKind kind, const std::function<void()>& action);

}  // namespace slipway::assets
