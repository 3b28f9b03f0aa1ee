#include "adapters/assets/index.h"

#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"

namespace slipway::assets {
namespace {

// The folder's name carries the format's version, so releases that share a cache never rewrite each other's entries.
os::Path entry_path(const Cache& cache, const std::string& identity) {
  return cache.directory() / "index-v1" / (sha256_hex(identity) + ".json");
}

}  // namespace

std::optional<Fetched> recall(const Cache& cache, const std::string& identity) {
  const auto text = os::read_file_if_present(entry_path(cache, identity));
  if (!text) return std::nullopt;
  Json entry;
  try {
    entry = parse_json(*text);
  } catch (const Error&) {
    return std::nullopt;
  }
  Fetched fetched{.warning = dig_text(entry, "/warning")};
  if (const int64_t expiry = dig_number(entry, "/expiry")) fetched.expiry = WallClock::from_time_t(expiry);
  for (const Json& program : dig(entry, "/programs")) {
    const auto version = Version::parse(dig_text(program, "/version"));
    const std::string sha256 = dig_text(program, "/sha256");
    if (!version || !is_sha256_hex(sha256)) return std::nullopt;
    fetched.programs.push_back({dig_text(program, "/name"), *version, sha256});
  }
  if (fetched.programs.empty()) return std::nullopt;
  return fetched;
}

void remember(const Cache& cache, const std::string& identity, const Fetched& fetched) {
  Json entry = {{"identity", identity}};
  for (const Program& program : fetched.programs) {
    entry["programs"].push_back(
        {{"name", program.name}, {"version", program.version.str()}, {"sha256", program.sha256}});
  }
  if (!fetched.warning.empty()) entry["warning"] = fetched.warning;
  if (fetched.expiry) entry["expiry"] = WallClock::to_time_t(*fetched.expiry);
  os::write_file(entry_path(cache, identity), pretty(entry), 0644, os::Durable::no);
}

}  // namespace slipway::assets
