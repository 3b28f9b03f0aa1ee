// What holds for every image's name.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "adapters/assets/image_name.h"
#include "base/text.h"

namespace slipway::assets {
namespace {

std::string any_word() {
  return *rc::gen::container<std::string>(*rc::gen::inRange<size_t>(1, 6), rc::gen::elementOf(std::string("ab01")));
}

ImageName any_name() {
  ImageName name{*rc::gen::element<std::string>("docker.io", "quay.io", "quay.io:8443", "localhost", "192.0.2.1:5000"),
                 any_word() + "/" + any_word()};
  if (*rc::gen::arbitrary<bool>()) name.path += *rc::gen::element<std::string>("/", "-", ".", "_") + any_word();
  if (*rc::gen::arbitrary<bool>()) name.digest = "sha256:" + std::string(64, *rc::gen::element('a', '0'));
  if (name.digest.empty() || *rc::gen::arbitrary<bool>()) name.tag = any_word();
  return name;
}

Strings parts_of(const ImageName& name) { return {name.registry, name.path, name.tag, name.digest}; }

RC_GTEST_PROP(ImageNames, read_back_from_their_text, ()) {
  const ImageName name = any_name();
  RC_ASSERT(parts_of(parse_image_name(name.str())) == parts_of(name));
}

RC_GTEST_PROP(ImageNames, are_completed_once, ()) {
  const std::string full = full_image_name(*rc::gen::arbitrary<bool>() ? any_word() : any_name().str());
  RC_ASSERT(full_image_name(full) == full);
}

RC_GTEST_PROP(ImageNames, move_once_and_keep_their_tag_and_digest, ()) {
  const ImageName name = any_name();
  const std::string moved = remap_image(name.str(), "mirror.test:5000/k8s");
  RC_ASSERT(remap_image(moved, "mirror.test:5000/k8s") == moved);
  const ImageName read = parse_image_name(moved);
  RC_ASSERT(parts_of(read) == (Strings{"mirror.test:5000", read.path, name.tag, name.digest}));
}

RC_GTEST_PROP(ImageNames, of_two_repositories_stay_apart_when_moved, ()) {
  const ImageName one = any_name();
  ImageName other = any_name();
  if (*rc::gen::arbitrary<bool>()) other.path = one.path;
  const auto moved = [](const ImageName& name) {
    return parse_image_name(remap_image(name.str(), "mirror.test")).repository();
  };
  RC_ASSERT((moved(one) == moved(other)) == (one.repository() == other.repository()));
}

}  // namespace
}  // namespace slipway::assets
