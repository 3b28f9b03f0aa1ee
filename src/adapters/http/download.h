// Fetching a file by URL.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "adapters/http/outbound.h"
#include "adapters/os/files.h"
#include "base/time.h"

namespace slipway::http {

struct DownloadLimits {
  size_t limit = 0;  // bytes
  int attempts = 3;
  Duration patience = 30s;  // for each silence
  Duration total = 1h;
};

// Saves what an http or https URL gives, and returns its SHA-256, or nothing if the server says there is no such file.
// It follows redirects, but never from https to http, and tries again after a fault that may pass. A user and password
// in the URL go as Basic authentication, to that server alone.
std::optional<std::string> download(const std::string& url, const os::Path& to, const Outbound& outbound,
                                    const DownloadLimits& limits);

// The URL with its password and its query masked. Any other text is returned as it is.
std::string printable(std::string_view url);

// The path that a file:// URL names.
std::string file_url_path(std::string_view url);

}  // namespace slipway::http
