#include "adapters/addons/values.h"

#include "adapters/os/process.h"
#include "base/error.h"
#include "base/json.h"
#include "core/model/addons.h"
#include "core/spec/decode.h"

namespace slipway::addons {
namespace {

using namespace reference;

constexpr size_t kLargestValue = size_t{1} << 20;

// An editor ends a password's line, and that is no part of it.
std::string file_value(const std::string& path) {
  const std::string bytes = os::read_file(path, kLargestValue + 1);
  if (bytes.size() > kLargestValue) throw Error(ErrorKind::invalid, "{} is larger than 1 MiB", path);
  std::string text = with_context(path, [&] { return spec::decode_text(bytes); });
  if (text.find('\n') + 1 == text.size() && !text.empty()) text.pop_back();
  return text;
}

std::string sops_value(const std::string& path, const std::string& key) {
  if (!os::find_program("sops"))
    throw Error(ErrorKind::invalid, "reading {} needs sops, which is not on PATH", path).next("install sops");
  const os::Output output = os::run(
      {.argv = {"sops", "--decrypt", "--output-type=json", path}, .env = {{"SOPS_DISABLE_VERSION_CHECK", "1"}}}, 2min);
  if (output.code != 0)
    throw Error(ErrorKind::invalid, "sops cannot decrypt {}: {}", path, split(trim(output.err), '\n').front());
  const Json document = parse_json(output.out);
  const Json& value = document.contains(key) ? document[key] : dig(document, "/" + join(split(key, '.'), "/"));
  if (value.is_null() || value.is_structured()) throw Error(ErrorKind::invalid, "{} has no one value at {}", path, key);
  return value.is_string() ? value.get<std::string>() : compact(value);
}

class Substitution {
 public:
  explicit Substitution(const Resolver& resolver) : in_(resolver) {}

  void fill(Json& value, const std::string& path) {
    if (!value.is_structured()) return;
    if (auto text = with_context(path, [&] { return stands_for(value); })) {
      value = std::move(*text);
      return;
    }
    for (const auto& [key, child] : value.items())
      fill(child, value.is_array() ? path + "[" + key + "]" : path + "." + key);
  }

  Values result;

 private:
  std::optional<std::string> stands_for(const Json& value) {
    const auto operand = [&](const char* kind) { return value.at(kind).get<std::string>(); };
    if (value.contains(kCluster)) {
      const StringMap facts = cluster_facts(in_.spec);
      if (facts.contains(operand(kCluster))) return facts.at(operand(kCluster));
      if (operand(kCluster).starts_with(kCloudFact)) {
        // The add-ons are rendered again once the network is made.
        if (in_.spec.in_cloud() && in_.spec.provider.cloud.facts.empty()) return "not-known-yet";
        throw Error(ErrorKind::invalid, "the provider {} has no {}", provider_name(in_.spec.provider),
                    operand(kCluster))
            .next("set that value yourself");
      }
      throw Error(ErrorKind::invalid, "the {} of a cluster that was built elsewhere is not known", operand(kCluster))
          .next("set that value yourself");
    }
    if (value.contains(kPassword))
      return result.hidden.emplace_back(in_.generated.password(operand(kPassword), result.generated));
    if (value.contains(kCertificate)) {
      std::string part =
          in_.generated.certificate(operand(kCertificate), value.at("names").get<Strings>(), result.generated)
              .at(operand("part"));
      return operand("part") == "key" ? result.hidden.emplace_back(part) : part;
    }
    if (value.contains(kPrivateCertificate)) {
      const StringMap parts = in_.generated.private_certificate(operand(kPrivateCertificate),
                                                                value.at("names").get<Strings>(), result.generated);
      const std::string& part = parts.at(operand("part"));
      return lower(operand("part")).ends_with("key") ? result.hidden.emplace_back(part) : part;
    }
    if (value.contains(kJoin)) {
      std::string text;
      for (const Json& piece : value.at(kJoin))
        text += piece.is_string() ? piece.get<std::string>() : stands_for(piece).value_or("");
      return text;
    }
    try {
      if (value.contains(kSecret)) return result.hidden.emplace_back(in_.secret(operand(kSecret)).reveal());
      if (value.contains(kFile)) return result.hidden.emplace_back(file_value(operand(kFile)));
      if (value.contains(kSops)) return result.hidden.emplace_back(sops_value(operand(kSops), operand("key")));
      if (!value.contains(kEnvironment)) return std::nullopt;
      if (const std::string text = os::environment(operand(kEnvironment).c_str()); !text.empty())
        return result.hidden.emplace_back(text);
      throw Error(ErrorKind::invalid, "the environment variable {} is not set, or is empty", operand(kEnvironment));
    } catch (const Error& error) {
      if (in_.stand_ins) return "stand-in";
      throw Error(error.kind() == ErrorKind::failed ? ErrorKind::invalid : error.kind(), "{}", error.what())
          .next(error.next_step());
    }
  }

  const Resolver& in_;
};

}  // namespace

Values Resolver::resolve(const FreeForm& values) const {
  Json whole = parse_json(values.json);
  Substitution substitution(*this);
  substitution.fill(whole, "values");
  substitution.result.json = compact(whole);
  return std::move(substitution.result);
}

}  // namespace slipway::addons
