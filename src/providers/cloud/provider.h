// A cloud's machines: OpenTofu makes and deletes them, and in between they are hosts like any other.
#pragma once

#include "base/guarded.h"
#include "providers/cloud/resources.h"
#include "providers/ssh/provider.h"

namespace slipway::cloud {

struct Tools {
  store::ClusterStore& store;
  ports::Progress& progress;
  std::function<os::Path()> program;  // OpenTofu
  std::function<os::Path()> home;     // a folder for it that outlasts the command
  std::function<bool()> interrupted;
  bool asks_about_silence = false;  // the cloud is asked whether a machine that does not answer is still there
  bool store_is_shared = false;     // it is a bucket's or a server's, so it does not go with one person's machine
};

class Provider : public ssh::Provider {
 public:
  Provider(Spec spec, ssh::Surroundings surroundings, Tools tools);

  Observed observe() override;
  Survey survey(const Spec& spec, const Strings& names) override;
  void change_cloud(const Strings& names) override;
  Site create_network(const Spec& spec) override;
  void create(const Spec& spec, const std::string& name) override;
  void destroy(const std::string& name) override;
  Strings destroy_all(const Strings& skip, const std::function<void(const std::string&)>& gone) override;

  // Whether it can be logged in to. The bastion can.
  bool has_login(const std::string& name) { return find(name) != nullptr; }
  // For a destroy.
  bool is_emptied() const { return record_.get().emptied; }
  void note_emptied();
  void destroy_blindly() { blindly_ = true; }

 private:
  // In provider.cpp.
  void load();
  void edit(const std::function<void(CloudRecord&)>& change);
  Resources& resources();
  Json variables(const CloudRecord& record, const Strings& lost) const;
  Changes plan(const CloudRecord& record, const Strings& remade = {});
  const Strings& lost();

  // In orders.cpp.
  Strings with_bastion(const Strings& names);
  bool is_stale(const std::string& name, const CloudMachine& machine);
  void converge(const Strings& making);
  void order(const Strings& names);
  void inspect(Strings names);

  // In logins.cpp.
  static SshKey new_key();
  void write_logins();
  void relogin(const std::string& name);
  void await_login(const std::string& name);
  void secure(const std::string& name);
  void await_boot(const std::string& name);
  Strings lacking_keys() const;
  void hand_out_keys();

  const Tools tools_;
  std::mutex editing_;
  Guarded<CloudRecord> record_;
  Guarded<std::optional<CloudKeys>> keys_;  // absent for someone who may only plan
  os::Fd login_key_;
  bool loaded_under_lock_ = false;
  bool blindly_ = false;

  std::recursive_mutex asking_;  // for all below
  std::unique_ptr<Resources> resources_;
  std::string resources_of_;  // a cluster's id
  std::optional<Strings> lost_;
};

}  // namespace slipway::cloud
