// Encryption to a public key in age's format (age-encryption.org/v1), so that `age` itself opens the files.
#pragma once

#include <functional>

#include "adapters/os/files.h"
#include "base/secret.h"

namespace slipway::pki {

using Sink = std::function<void(std::string_view)>;

// "AGE-SECRET-KEY-1...", and its public half, "age1...".
Secret new_age_key();
std::string age_recipient(const Secret& key);
// The keys in a file's text, a line each, whatever else is there. Throws an Error of kind `invalid` if there is none.
Secret find_age_keys(std::string text);
// The text of an OpenSSH private key with no passphrase, as one word that age_decrypt() takes in place of a key.
Secret ssh_identity(const Secret& text);
bool is_ssh_identity(const Secret& key);
// Those of these lines of authorized_keys that can be encrypted to.
Strings ssh_recipients(const Strings& lines);

// Each holds 64 KiB at a time. decrypt() gives only bytes that are authentic, and throws an Error of kind `invalid` for
// another key, or for data that is damaged or cut short.
void age_encrypt(const std::string& recipient, const os::Pieces& plain, const Sink& sink, const Strings& ssh_keys = {});
// Any one of `keys`, which has a line for each, will do.
void age_decrypt(const Secret& keys, const os::Pieces& sealed, const Sink& sink);

}  // namespace slipway::pki
