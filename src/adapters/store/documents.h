// The small files of a store that are no one cluster's: pools, and what `slipway serve` keeps.
#pragma once

#include <functional>
#include <memory>

#include "adapters/store/location.h"
#include "core/codec/codec.h"

namespace slipway::store {

// A key is KIND/NAME, in letters, digits and hyphens. Any thread, and any number of processes, may call it.
class Documents {
 public:
  // Nothing stands for a document that is absent.
  using Text = std::optional<std::string>;

  virtual ~Documents() = default;
  virtual Text read(const std::string& key) = 0;
  // In one step. `change` is called again if another writer came between, and nothing is written if it throws.
  virtual void edit(const std::string& key, const std::function<void(Text&)>& change) = 0;
  // For a key that is never used again.
  virtual void discard(const std::string& key) = 0;
  // By name: something that changes whenever the document does.
  virtual StringMap versions(const std::string& kind) = 0;
  // The same for the clusters' own records.
  virtual StringMap cluster_versions() = 0;
  // By the store's clock.
  virtual WallClock::time_point now() = 0;

  template <typename T>
  std::optional<T> get(const std::string& key) {
    const Text text = read(key);
    return text ? std::optional(decode_stored<T>(*text, "the store's " + key)) : std::nullopt;
  }

  template <typename T>
  void change(const std::string& key, const std::function<void(std::optional<T>&)>& alter) {
    edit(key, [&](Text& text) {
      std::optional<T> value;
      if (text) value = decode_stored<T>(*text, "the store's " + key);
      alter(value);
      text = value ? Text(encode_stored(*value)) : std::nullopt;
    });
  }
};

std::unique_ptr<Documents> open_documents(const Location& root);

}  // namespace slipway::store
