#include "node/agent/staging.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/error.h"
#include "core/model/layout.h"
#include "node/host/install.h"

namespace slipway::agent {
namespace {

os::Path partial_path(const std::string& asset) { return staged_path(asset).native() + ".part"; }

}  // namespace

os::Path staged_path(const std::string& asset) {
  const Strings parts = split(asset, '/');
  if (parts.size() != 2 || !is_sha256_hex(parts[0]) || parts[1].empty() || parts[1].starts_with('.') ||
      contains(parts[1], std::string(1, '\0')))
    throw Error(ErrorKind::invalid, "a staged file is named DIGEST/NAME");
  return layout::asset(parts[0], parts[1]);
}

os::Path staged_file(const std::string& asset) {
  os::Path file = staged_path(asset);
  if (!os::exists(file)) throw Error(ErrorKind::conflict, "it does not have {}", asset);
  return file;
}

Strings lacking(const StringMap& sizes) {
  Strings names;
  for (const auto& [asset, size] : sizes) {
    if (!os::exists(staged_path(asset)) || os::size_of(staged_path(asset)) != parse_integer(size))
      names.push_back(asset);
  }
  return names;
}

void label_staged_files() {
  for (const std::string& digest : os::list_directory(layout::kAssets)) {
    for (const std::string& name : os::list_directory(layout::kAssets + "/" + digest))
      host::label_program(layout::asset(digest, name), name);
  }
}

void receive_piece(const std::string& asset, off_t offset, std::string_view bytes) {
  const os::Path partial = partial_path(asset);
  os::make_directories(layout::kAssets, 0700);
  os::make_directories(partial.parent_path());
  const os::Fd file = os::open_file(partial, O_WRONLY | O_CREAT | O_APPEND | (offset == 0 ? O_TRUNC : 0));
  if (os::size_of(partial) != offset) throw Error(ErrorKind::unavailable, "a piece of {} is out of turn", asset);
  try {
    os::write_all(file.get(), bytes, partial.native());
    // The disk works while the next piece travels, and leaves little for the fsync at the end.
    ::sync_file_range(file.get(), offset, std::ssize(bytes), SYNC_FILE_RANGE_WRITE);
  } catch (const Error&) {
    // Most likely the disk is full, and this is what fills it.
    os::remove_tree(partial);
    throw;
  }
}

void finish_receiving(const std::string& asset) {
  const os::Path partial = partial_path(asset);
  const os::Path whole = staged_path(asset);
  if (const std::string found = os::sha256_of_file(partial); !asset.starts_with(found)) {
    os::remove_tree(partial);
    throw Error(ErrorKind::failed, "{} arrived with SHA-256 {}", asset, found);
  }
  checked(::chmod(partial.c_str(), 0755), "set the mode of", partial.native());
  host::label_program(partial, whole.filename());
  checked(::fsync(os::open_file(partial, O_RDONLY).get()), "sync", partial.native());
  checked(::rename(partial.c_str(), whole.c_str()), "save", whole.native());
  ::fsync(os::open_file(whole.parent_path(), O_RDONLY).get());
  ::malloc_trim(0);
}

}  // namespace slipway::agent
