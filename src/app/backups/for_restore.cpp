#include "app/backups/for_restore.h"

#include "app/backups/afterlife.h"
#include "app/backups/backups.h"
#include "app/workspace/outside.h"
#include "app/workspace/store_copy.h"

namespace slipway::app {
namespace {

// Its function keeps the opened backup, and so the snapshot's folder, alive.
std::shared_ptr<const ports::Backup> for_engine(const std::shared_ptr<OpenBackup>& opened) {
  const backup::Contents& contents = opened->contents;
  return std::make_shared<ports::Backup>(
      ports::Backup{opened->name, contents.manifest, contents.state, opened->spec(), opened->assets(),
                    contents.snapshot, [opened] { return unsealed_keys(opened->contents.state, opened->key); }});
}

class RealBackups : public ports::Backups {
 public:
  explicit RealBackups(Workspace& workspace) : workspace_(workspace) {}

  std::shared_ptr<const ports::Backup> open(const std::string& name, const std::optional<Secret>& given) override {
    const Secret key = given ? *given : backup_keys_for(workspace_);
    if (is_place(name)) return open_backup_at(name, key);
    return for_engine(std::make_shared<OpenBackup>(workspace_, find_backup(workspace_, name), key));
  }

  std::shared_ptr<const ports::Backup> from_before_upgrade(const Revision& target) override {
    std::vector<FoundBackup> all = list_backups(workspace_);
    std::ranges::reverse(all);
    for (const FoundBackup& found : all) {
      if (found.entry.kind != backup_kind::kBeforeUpgrade) continue;
      try {
        const auto opened = std::make_shared<OpenBackup>(workspace_, found, backup_keys_of(workspace_.keys()));
        const auto matches = [&](const std::string& name) {
          return opened->assets().program(name).version.minor == target.assets.program(name).version.minor;
        };
        if (matches(component::kApiserver) && matches(component::kEtcd)) return for_engine(opened);
      } catch (const Error& error) {
        workspace_.progress.warn(error.what());
      }
    }
    return nullptr;
  }

 private:
  Workspace& workspace_;
};

}  // namespace

std::shared_ptr<const ports::Backup> open_backup_at(const std::string& place, const Secret& key) {
  return for_engine(std::make_shared<OpenBackup>(place, key));
}

std::unique_ptr<ports::Backups> new_backups(Workspace& workspace) { return std::make_unique<RealBackups>(workspace); }

}  // namespace slipway::app
