#include "adapters/backup/archive.h"

#include <fcntl.h>
#include <zstd.h>

#include "adapters/assets/tar.h"
#include "adapters/pki/age.h"
#include "base/encoding.h"
#include "base/error.h"
#include "core/codec/codec.h"

namespace slipway::backup {
namespace {

constexpr int64_t kLargestDocument = int64_t{256} << 20;

void compress(const os::Pieces& plain, const pki::Sink& sink) {
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  std::string buffer(ZSTD_CStreamOutSize(), '\0');
  const auto feed = [&](std::string_view bytes, ZSTD_EndDirective directive) {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    for (bool more = true; more;) {
      ZSTD_outBuffer out{buffer.data(), buffer.size(), 0};
      const size_t left = ZSTD_compressStream2(context.get(), &out, &in, directive);
      if (ZSTD_isError(left) != 0) throw Error(ErrorKind::failed, "cannot compress: {}", ZSTD_getErrorName(left));
      sink({buffer.data(), out.pos});
      more = directive == ZSTD_e_end ? left > 0 : in.pos < in.size;
    }
  };
  plain([&](std::string_view bytes) { feed(bytes, ZSTD_e_continue); });
  feed({}, ZSTD_e_end);
}

int64_t expect(assets::TarReader& tar, const std::string& name) {
  const auto member = tar.next();
  if (!member || member->path != name) throw Error(ErrorKind::invalid, "it is not a backup: it has no {}", name);
  return member->size;
}

template <typename T>
T document(assets::TarReader& tar, const std::string& name) {
  if (expect(tar, name) > kLargestDocument) throw Error(ErrorKind::invalid, "its {} is too large", name);
  std::string text;
  tar.read([&](std::string_view bytes) { text += bytes; });
  try {
    return decode_stored<T>(text, "its " + name);
  } catch (const Error& error) {
    throw Error(ErrorKind::invalid, "{}", error.what()).next(error.next_step());
  }
}

}  // namespace

void write_archive(const os::Path& file, const std::string& recipient, const Strings& ssh_recipients,
                   BackupManifest manifest, const std::string& state, const os::Path& snapshot,
                   const std::stop_token& stop) {
  manifest.snapshot_size = os::size_of(snapshot);
  manifest.snapshot_sha256 = os::sha256_of_file(snapshot);
  const auto pack = [&](const pki::Sink& sink) {
    assets::TarWriter tar([&](std::string_view bytes) {
      if (stop.stop_requested()) throw Error(ErrorKind::cancelled, "stopped");
      sink(bytes);
    });
    tar.add("manifest.json", encode_stored(manifest), 0600);
    tar.add("state.json", state, 0600);
    tar.add_file("etcd.db", snapshot, 0600);
    tar.finish();
  };
  const auto packed = [&](const pki::Sink& sink) { compress(pack, sink); };
  os::write_pieces(file, [&](const pki::Sink& sink) { pki::age_encrypt(recipient, packed, sink, ssh_recipients); });
}

Contents open_archive(const os::Pieces& archive, const Secret& key, const os::Path& folder) {
  // It holds the cluster's keys, so it has no name, and goes with this process whatever ends that.
  const os::Fd plain = os::open_file(folder / "plain", O_RDWR | O_CREAT | O_EXCL);
  os::remove_tree(folder / "plain");
  pki::age_decrypt(key, archive, [&](std::string_view bytes) { os::write_all(plain.get(), bytes, folder.native()); });

  assets::TarReader tar(fmt::format("/proc/self/fd/{}", plain.get()));
  Contents contents{document<BackupManifest>(tar, "manifest.json"), document<StoreCopy>(tar, "state.json"),
                    folder / "etcd.db"};
  const int64_t size = expect(tar, "etcd.db");
  if (size > os::free_space(folder)) {
    throw Error(ErrorKind::failed, "its snapshot takes {}, and {} has {} free", format_size(size), folder.native(),
                format_size(os::free_space(folder)));
  }
  os::write_pieces(contents.snapshot, [&](const pki::Sink& sink) { tar.read(sink); });
  if (os::sha256_of_file(contents.snapshot) != contents.manifest.snapshot_sha256)
    throw Error(ErrorKind::invalid, "its snapshot does not match its checksum");
  return contents;
}

}  // namespace slipway::backup
