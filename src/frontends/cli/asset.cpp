// asset list, bundle and copy.
#include "adapters/assets/image_name.h"
#include "adapters/assets/resolve.h"
#include "app/files/asset_transfer.h"
#include "app/files/spec_files.h"
#include "base/error.h"
#include "base/json.h"
#include "frontends/cli/commands.h"
#include "frontends/cli/output.h"
#include "frontends/cli/target.h"

namespace slipway::cli {
namespace {

struct Transfer {
  explicit Transfer(const Arguments& arguments)
      : spec(app::load_spec(arguments.all("file"))), assets(spec, store_root(arguments), progress) {}

  Spec spec;
  ProgressView progress;
  app::AssetTransfer assets;
};

Json entries_of(const assets::Inventory& inventory, const Spec& spec) {
  Json entries = Json::array();
  const auto add = [&](const char* kind, const std::string& name, const std::string& version, const std::string& origin,
                       const std::string& digest) {
    entries.push_back({{"kind", kind}, {"name", name}, {"version", version}, {"origin", origin}, {"digest", digest}});
  };
  for (const assets::Release& release : inventory.releases) {
    for (const Program& program : release.programs)
      add("program", program.name, program.version.str(), release.origin, "sha256:" + program.sha256);
  }
  for (const Program& file : inventory.host_files)
    add("host", file.name, file.version == Version{} ? "" : file.version.str(), "bundle", "sha256:" + file.sha256);
  for (const assets::ListedFile& file : inventory.files)
    add("file", file.path, "", file.origin, "sha256:" + file.sha256);
  for (const assets::ListedImage& image : inventory.images) {
    const assets::ImageName origin = assets::parse_image_name(image.reference);
    const std::string name =
        assets::parse_image_name(assets::remap_image(image.reference, spec.assets.image_repository)).repository();
    add("image", name, origin.tag, image.name.empty() ? image.reference : "built by Slipway", image.digest);
  }
  return entries;
}

int list(const Arguments& arguments) {
  Transfer transfer(arguments);
  const assets::Inventory inventory = transfer.assets.list();
  transfer.progress.finish();
  const Json entries = entries_of(inventory, transfer.spec);
  std::vector<Strings> rows = {{"KIND", "NAME", "VERSION", "DIGEST", "ORIGIN"}};
  for (const Json& entry : entries) {
    Strings& row = rows.emplace_back();
    for (const char* column : {"/kind", "/name", "/version", "/digest", "/origin"})
      row.push_back(dig_text(entry, column).empty() ? "-" : printable(dig_text(entry, column)));
  }
  print_result(arguments,
               {{"kubernetes", inventory.kubernetes.str()},
                {"architecture", inventory.architecture},
                {"source", assets::choose_source(transfer.spec)},
                {"assets", entries}},
               table(rows));
  return 0;
}

int bundle(const Arguments& arguments) {
  const std::string file = arguments.text("to");
  if (file.empty() || file == "-") throw Error(ErrorKind::invalid, "--to takes the name of a file to write");
  Transfer transfer(arguments);
  const std::string sha256 = transfer.assets.bundle(file);
  transfer.progress.finish();
  print_result(arguments, {{"file", file}, {"size", os::size_of(file)}, {"sha256", sha256}},
               fmt::format("Wrote {}: Kubernetes {}, {} MiB, SHA-256 {}\n", file,
                           transfer.spec.kubernetes.version.str(), os::size_of(file) >> 20, sha256));
  return 0;
}

int copy_files(const Arguments& arguments, Transfer& transfer, const std::string& folder) {
  const assets::MirroredFiles filled = transfer.assets.fill_folder(folder);
  transfer.progress.finish();
  Json overrides = Json::array();
  std::string text = fmt::format("{} has the spec's {}.\n", folder, count_of(filled.paths.size(), "file"));
  if (!filled.pins.empty()) text += "A spec that uses this mirror needs these in assets.overrides:\n";
  for (const auto& [name, version] : filled.pins) {
    overrides.push_back({{"name", name}, {"version", version.str()}});
    text += fmt::format("  - {{name: {}, version: {}}}\n", name, version.str());
  }
  print_result(arguments, {{"folder", folder}, {"files", filled.paths}, {"overrides", overrides}}, text);
  return 0;
}

std::string repository_in(std::string typed) {
  while (typed.ends_with('/')) typed.pop_back();
  try {
    if (assets::parse_image_name(typed + "/a/b").repository() == typed + "/a/b") return typed;
  } catch (const Error&) {
    // Refused below, without the text, which may hold a password.
  }
  throw Error(ErrorKind::invalid, "--to names neither a registry nor a folder")
      .next("write HOST[:PORT]/PATH, with no scheme or user, or begin a folder with / or ./");
}

int copy(const Arguments& arguments) {
  Transfer transfer(arguments);
  const std::string to = arguments.text("to", transfer.spec.assets.image_repository);
  if (to.empty()) {
    throw Error(ErrorKind::invalid, "there is nowhere to copy to")
        .next("give --to REGISTRY/PATH or --to ./FOLDER, or set spec.assets.imageRepository");
  }
  if (to.starts_with('/') || to.starts_with('.')) return copy_files(arguments, transfer, to);
  const Strings images = transfer.assets.fill_registry(repository_in(to));
  transfer.progress.finish();
  print_result(arguments, {{"images", images}}, join(images, "\n") + "\n");
  return 0;
}

}  // namespace

std::vector<Command> asset_commands() {
  return {{"asset", "Take a spec's programs and images across an air gap"},
          {"asset list", "Name every file and image that a spec needs, with its digest", {file_option()}, list},
          {"asset bundle",
           "Write one archive from which the cluster can be built with no network",
           {file_option(), {"--to", "The file to write", Takes::file, true}},
           bundle},
          {"asset copy",
           "Fill a registry with a spec's images, or a file mirror with its programs",
           {file_option(),
            {"--to", "REGISTRY/PATH, or a folder that begins with / or . (default: the spec's imageRepository)",
             Takes::file}},
           copy}};
}

}  // namespace slipway::cli
