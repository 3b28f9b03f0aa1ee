// One file as an image archive, a bundle, a program and a backup.
#include "adapters/assets/bundle.h"
#include "adapters/assets/bundle_manifest.h"
#include "adapters/assets/elf.h"
#include "adapters/assets/image_archive.h"
#include "adapters/backup/archive.h"
#include "adapters/pki/age.h"
#include "harness.h"

void slipway::fuzz::try_input(const std::string& input) {
  static const Secret key = pki::new_age_key();
  const os::TempDir folder;
  const os::Path file = folder.path() / "in";
  os::write_file(file, input, 0600, os::Durable::no);
  const os::Path out = folder.path() / "out";
  const bool is_image = attempt([&] { assets::prepare_image_archive(file, out, ""); });
  insist(is_image == os::exists(out), "an archive that is refused leaves nothing");
  attempt([&] { assets::Bundle{file}; });
  attempt([&] { assets::read_manifest(input); });
  attempt([&] { assets::linkage_of(file); });

  const os::Pieces plain = [&](const auto& take) { take(input); };
  insist(!attempt([&] { backup::open_archive(plain, key, folder.path()); }), "nothing opens without its key");
  const os::Pieces sealed = [&](const auto& take) { pki::age_encrypt(pki::age_recipient(key), plain, take); };
  attempt([&] { backup::open_archive(sealed, key, folder.path()); });
}
