#include "store/support.h"

#include <unistd.h>

#include <csignal>

#include "adapters/os/process.h"
#include "adapters/store/s3/bucket.h"
#include "base/encoding.h"

namespace slipway::store {
namespace {

class Server {
 public:
  Server() {
    os::Pipe input = os::make_pipe();
    os::Pipe output = os::make_pipe();
    pid_ = os::spawn(
        {.argv = {SOURCE_DIR "/scripts/seaweedfs.sh"}, .fds = {input.read.get(), output.write.get(), STDERR_FILENO}});
    input_ = std::move(input.write);
    output.write.close();
    std::string line(100, '\0');
    const bool spoke = os::wait_readable({output.read.get()}, 4min);
    line.resize(std::max<ssize_t>(0, spoke ? ::read(output.read.get(), line.data(), line.size()) : 0));
    url = trim(line);
  }
  ~Server() {
    input_.close();
    if (url.empty()) ::kill(pid_, SIGTERM);
    os::wait_for_exit(pid_);
  }

  std::string url;

 private:
  pid_t pid_;
  os::Fd input_;
};

// Nothing of the developer's own reaches a test.
class Surroundings : public testing::Environment {
  void SetUp() override {
    std::signal(SIGPIPE, SIG_IGN);
    for (const std::string& name : words("SLIPWAY_PASSPHRASE SLIPWAY_KEY_FILE AWS_SESSION_TOKEN AWS_CA_BUNDLE SUDO_UID "
                                         "http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY"))
      ::unsetenv(name.c_str());
    ::setenv("AWS_ACCESS_KEY_ID", "writer", 1);
    ::setenv("AWS_SECRET_ACCESS_KEY", "writer-secret", 1);
  }
};
const testing::Environment* const kSurroundings = testing::AddGlobalTestEnvironment(new Surroundings);

class Crashing : public Objects {
 public:
  Crashing(std::unique_ptr<Objects> real, int& changes_left) : real_(std::move(real)), left_(changes_left) {}

  std::string where(const std::string& file) const override { return real_->where(file); }
  bool has(const std::string& file) override { return real_->has(file); }
  std::optional<std::string> read(const std::string& file) override { return real_->read(file); }
  Strings list() override { return real_->list(); }
  void lock(const std::string& holder, Takeover takeover) override { real_->lock(holder, takeover); }
  std::optional<std::string> holder() override { return real_->holder(); }
  Fence fence() override { return real_->fence(); }
  void raise_fence_above(int64_t epoch) override { surviving().raise_fence_above(epoch); }
  void write(const std::string& file, const std::string& content) override { surviving().write(file, content); }
  void append_to_journal(const std::string& line) override { surviving().append_to_journal(line); }
  void sweep() override { surviving().sweep(); }
  void remove(const Strings& files) override {
    for (const std::string& file : files) surviving().remove({file});
  }

 private:
  Objects& surviving() {
    if (left_-- <= 0) throw Crash{};
    return *real_;
  }

  std::unique_ptr<Objects> real_;
  int& left_;
};

}  // namespace

void PrintTo(Kind kind, std::ostream* out) { *out << (kind == Kind::folder ? "folder" : "bucket"); }

BucketAddress new_bucket_address() {
  static const Server server;
  if (!server.url.starts_with("http://127.0.0.1:"))
    throw Error(ErrorKind::failed, "scripts/seaweedfs.sh started no S3 server, and said why above");
  return {"state", "team/" + to_hex(random_bytes(6)) + "/", "us-east-1", server.url};
}

TestStore::TestStore(Kind kind)
    : location(kind == Kind::folder ? Location(folder_.path()) : Location(new_bucket_address())) {}

std::string TestStore::raw_bytes() const {
  std::string bytes;
  if (location.bucket()) {
    s3::Bucket bucket(*location.bucket());
    for (const std::string& key : bucket.keys("")) bytes += key + "\n" + bucket.get(key).value().content;
  }
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_.path())) {
    if (entry.is_regular_file()) bytes += entry.path().native() + "\n" + os::read_file(entry.path());
  }
  return bytes;
}

ClusterKeys keys_of(const std::string& text) {
  ClusterKeys keys{.service_account_key = Secret("signer"), .encryption_key = Secret(text)};
  for (const std::string& name : words("kubernetes front-proxy etcd agents operators"))
    keys.authorities[name] = {"certificate", Secret("private")};
  keys.encryption.emplace_back();
  keys.backup_key = Secret("private");
  keys.backup_recipient = "public";
  return keys;
}

Cluster record_at(int revision, const std::string& id) {
  Cluster cluster{.id = id, .name = "demo", .revision = revision, .assets = AssetSet{"packages", {{"kubectl"}}}};
  for (const auto& [name, pair] : keys_of("").authorities) cluster.authorities[name] = pair.certificate;
  cluster.history.push_back({.number = revision, .assets = *cluster.assets});
  return cluster;
}

void fill(const Location& root, const std::string& id, const std::optional<StoreKey>& key) {
  ClusterStore store(root, "demo");
  if (key) store.use_key(*key);
  store.lock("apply");
  store.set_secret("password", Secret("hunter2"));
  store.save(keys_of("older-ca-key"));
  store.save(keys_of("ca-key"));
  store.save(1, Spec{.name = "demo"});
  store.save(record_at(1, id));
  store.journal("begin", "create-keys", "demo");
}

std::unique_ptr<Objects> crashing(std::unique_ptr<Objects> objects, int& changes_left) {
  return std::make_unique<Crashing>(std::move(objects), changes_left);
}

}  // namespace slipway::store
