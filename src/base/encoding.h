// Hex, base64, URL escapes, SHA-256 and random bytes.
#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace slipway {

std::string to_hex(std::string_view bytes);
std::string to_base64(std::string_view bytes);
// Throws when `text` is not base64.
std::string from_base64(std::string_view text);
std::string url_escape(std::string_view text);
std::string random_bytes(size_t count);

class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);
  // Ends the hash.
  std::string hex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256_hex(std::string_view bytes);
// 64 lower-case hex digits.
bool is_sha256_hex(std::string_view text);

}  // namespace slipway
