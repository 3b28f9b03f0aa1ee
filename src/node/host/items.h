// The things that a config puts on its host, each of which can be read and written. For this folder only.
#pragma once

#include "core/model/node_config.h"

namespace slipway::host {

struct Item {
  std::string kind;  // "file", "link", "block" or "sysctl"
  std::string path;
  std::string wanted;              // "DIGEST MODE", the link's target, the block's lines, or the value
  const NodeFile* file = nullptr;  // into the config

  // In the form of `wanted`. Empty if there is nothing.
  std::string read() const;
  void write() const;
};

std::vector<Item> items_of(const NodeConfig& config);

inline std::string without_mode(const std::string& state) { return state.substr(0, state.find(' ')); }

// `text` with `lines` as Slipway's block at its top, in place of any that it has. No lines is no block.
std::string with_block(const std::string& text, const std::string& lines);
std::string block_in(const std::string& text);

}  // namespace slipway::host
