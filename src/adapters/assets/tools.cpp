#include "adapters/assets/tools.h"

#include "adapters/http/download.h"

namespace slipway::assets {

std::string complaint(const os::Output& output) {
  std::string line = last_line(trim(output.err).empty() ? output.out : output.err);
  for (const std::string& candidate : split(output.err, '\n')) {
    // The first error is the cause, and later ones only sum up.
    if (candidate.starts_with("E: ") || candidate.starts_with("critical ") || contains(candidate, "Error: ")) {
      line = candidate;
      break;
    }
  }
  Strings pieces = words(line);
  for (std::string& piece : pieces) piece = http::printable(piece);
  return pieces.empty() ? fmt::format("exit status {}", output.code) : join(pieces, " ");
}

Error not_offered(const Wanted& wanted, std::string_view repository, const std::set<Version>& offered) {
  constexpr size_t kMostListed = 12;
  // Those of the same minor are the likely choices, and failing that the newest.
  Strings all;
  Strings same_minor;
  for (const Version& version : offered) {
    all.push_back(version.str());
    if (version.major == wanted.version.major && version.minor == wanted.version.minor)
      same_minor.push_back(all.back());
  }
  Strings listed = all.size() <= kMostListed || same_minor.empty() ? all : same_minor;
  if (listed.size() > kMostListed) listed.erase(listed.begin(), listed.end() - kMostListed);
  return Error(ErrorKind::invalid, "{} {} is not in {}, which has {}{}", wanted.asset->name, wanted.version.str(),
               repository, join(listed, ", "), listed.size() < all.size() ? " among others" : "")
      .next("name one of those, or set spec.assets.source to upstream");
}

}  // namespace slipway::assets
