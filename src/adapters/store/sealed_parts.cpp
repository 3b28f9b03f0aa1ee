#include "adapters/store/sealed_parts.h"

#include "adapters/store/layout.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "core/codec/codec.h"
#include "core/spec/dump.h"
#include "core/spec/withheld.h"

namespace slipway::store {
namespace {

// Above that of a whole spec, so that an earlier release refuses the file and never applies its placeholders.
constexpr int kSplitFormat = 2;

void change_corefiles(Cluster& cluster, const std::function<std::string(const std::string&)>& change) {
  for (Strings* manifests : {&cluster.manifests, &cluster.manifests_tried}) {
    for (std::string& manifest : *manifests) {
      if (!contains(manifest, "\"Corefile\":")) continue;
      Json object = parse_json(manifest);
      object["data"]["Corefile"] = change(dig_text(object, "/data/Corefile"));
      manifest = compact(object);
    }
  }
}

}  // namespace

bool SealedParts::is_split(const std::string& open) {
  return contains(open, spec::kWithheld) && Json::accept(open) &&
         dig_number(parse_json(open), "/format") == kSplitFormat;
}

Spec SealedParts::noted(Spec spec) {
  if (!spec.dns.corefile.empty() || !spec.dns.extra_corefile.empty()) has_own_corefile_ = true;
  return spec;
}

bool SealedParts::are_lost() {
  if (vault_.is_encrypted()) return false;
  try {
    return !vault_.read(kKeys);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::failed) throw;
    return true;
  }
}

std::optional<std::string> SealedParts::read(const std::string& file) {
  try {
    if (reading_ != Reading::never) {
      if (auto text = vault_.read(file)) return text;
      throw Error(ErrorKind::failed, "its encrypted part, {}, is missing", file);
    }
  } catch (const Error& error) {
    const bool lacks_key = error.kind() == ErrorKind::denied && reading_ == Reading::if_possible;
    if (!lacks_key && !(error.kind() == ErrorKind::failed && are_lost())) throw;
  }
  has_withheld_ = true;
  return std::nullopt;
}

bool SealedParts::holds(const std::string& file, const std::string& content) {
  try {
    return vault_.read(file) == content;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::failed) throw;
    return false;
  }
}

std::string SealedParts::split(int revision, const Spec& spec) {
  std::string whole = spec::freeze(noted(spec));
  if (!vault_.is_encrypted()) return whole;
  const std::string open = spec::freeze(spec::withheld(spec));
  if (open == whole) return whole;
  vault_.write(sealed_revision_file(revision), whole);
  return pretty({{"format", kSplitFormat}, {"open", parse_json(open)}});
}

Spec SealedParts::join(int revision, const std::string& open) {
  if (!is_split(open)) return noted(spec::thaw(open));
  const auto whole = read(sealed_revision_file(revision));
  return noted(spec::thaw(whole ? *whole : compact(dig(parse_json(open), "/open"))));
}

Cluster SealedParts::split(Cluster cluster) {
  if (!has_own_corefile_ || !vault_.is_encrypted()) return cluster;
  change_corefiles(cluster, [&](const std::string& text) {
    if (text.starts_with(spec::kWithheld)) return text;
    // The Deployment beside it already shows this much of the digest.
    const std::string digest = sha256_hex(text).substr(0, 16);
    const std::string content = encode_stored(StringMap{{"Corefile", text}});
    if (!holds(corefile_file(digest), content)) vault_.write(corefile_file(digest), content);
    return spec::kWithheld + digest;
  });
  return cluster;
}

Cluster SealedParts::join(Cluster cluster) {
  change_corefiles(cluster, [&](const std::string& text) {
    if (!text.starts_with(spec::kWithheld)) return text;
    has_own_corefile_ = true;
    const std::string file = corefile_file(text.substr(spec::kWithheld.size()));
    const auto stored = read(file);
    return stored ? decode_stored<StringMap>(*stored, file)["Corefile"] : text;
  });
  return cluster;
}

}  // namespace slipway::store
