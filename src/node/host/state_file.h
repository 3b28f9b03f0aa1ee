// The files in which a node keeps its own state. Each has a second copy, so that neither one's loss is noticed.
#pragma once

#include <functional>
#include <optional>

#include "adapters/os/files.h"
#include "core/codec/codec.h"

namespace slipway::host {

// Gives `take` the file's text, or its copy's if the file is missing or `take` throws an Error of kind `failed`. The
// one that was not whole is then written again from the other.
void read_state_text(const os::Path& file, const std::function<void(const std::string&)>& take);

// Nothing if neither the file nor its copy is whole.
template <typename T>
std::optional<T> read_state(const os::Path& file) {
  std::optional<T> value;
  read_state_text(file, [&](const std::string& text) { value = decode_stored<T>(text, file); });
  return value;
}

void write_state(const os::Path& file, const std::string& text, mode_t mode = 0600);
void remove_state(const os::Path& file);

}  // namespace slipway::host
