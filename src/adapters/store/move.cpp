#include "adapters/store/move.h"

#include <algorithm>

#include "adapters/store/claim.h"
#include "adapters/store/layout.h"
#include "base/encoding.h"
#include "base/error.h"
#include "core/codec/codec.h"

namespace slipway::store {
namespace {

struct Note {
  bool has_left = false;  // otherwise it is arriving
  std::string other_store;
  std::string cluster_id;
  std::string move_id;  // the same in the two notes of one attempt
};

std::optional<Note> read_note(Objects& objects) {
  const auto text = objects.read(kMoveNote);
  if (!text) return std::nullopt;
  auto fields = decode_stored<StringMap>(*text, objects.where(kMoveNote));
  const bool has_left = !fields.contains("from");
  return Note{has_left, fields[has_left ? "to" : "from"], fields["cluster"], fields["move"]};
}

void write_note(Objects& objects, const Note& note) {
  objects.write(kMoveNote, encode_stored(StringMap{{note.has_left ? "to" : "from", note.other_store},
                                                   {"cluster", note.cluster_id},
                                                   {"move", note.move_id},
                                                   {"by", describe_holder("state move")}}));
}

Error moved_error(const Note& note, const std::string& name) {
  if (note.has_left) {
    return Error(ErrorKind::invalid, "cluster {} has moved to the store {}", name, note.other_store)
        .next(fmt::format("use --state '{}'; if it is no longer there, `slipway state forget -c {}` frees the name",
                          note.other_store, name));
  }
  return Error(ErrorKind::invalid, "cluster {} has not finished moving here from {}", name, note.other_store)
      .next(fmt::format("run `slipway state move -c {} --state '{}' --to` this store again", name, note.other_store));
}

// Empty if there is no record.
std::string cluster_id(Objects& objects) {
  const auto text = objects.read(kRecord);
  return text ? decode_stored<Cluster>(*text, objects.where(kRecord)).id : "";
}

// A store that cannot be read is left to the operator's word.
bool is_in_use_there(const Note& note, const std::string& name) {
  try {
    const auto other = open_objects(locate(note.other_store), name);
    return cluster_id(*other) == note.cluster_id && !other->has(kMoveNote);
  } catch (const Error&) {
    return false;
  }
}

// The record comes first, so that a cluster whose files are being removed is never taken for whole.
Strings files_of(Objects& objects) {
  Strings files = objects.list();
  std::erase(files, kMoveNote);
  std::ranges::stable_partition(files, [](const std::string& file) { return file == kRecord; });
  return files;
}

void check_source(Objects& source, const std::string& name, const std::string& from) {
  const auto note = read_note(source);
  if (note && !note->has_left) throw moved_error(*note, name);
  if (note || !cluster_id(source).empty()) return;
  throw Error(ErrorKind::invalid, "the store {} has no cluster \"{}\"", from, name).next("`slipway list` shows them");
}

// A note about the same cluster means that whatever else is there is a leftover of an earlier move.
void check_vacant(Objects& destination, const std::string& id, const std::string& name, const std::string& to) {
  if (const auto note = read_note(destination)) {
    if (note->cluster_id == id) return;
    throw Error(ErrorKind::invalid, "the store {} has a note about the move of another cluster called {}", to, name)
        .next(fmt::format("if nobody needs it, `slipway state forget -c {} --state '{}'` removes it", name, to));
  }
  if (std::ranges::none_of(destination.list(), is_worth_keeping)) return;
  const std::string found = cluster_id(destination);
  throw Error(ErrorKind::invalid, "the store {} already has {} {}", to,
              found.empty() ? "keys or secrets for a cluster called"
              : found == id ? "cluster"
                            : "another cluster called",
              name)
      .next("give --to another store");
}

void verify(Objects& source, Objects& destination) {
  for (const std::string& file : files_of(source)) {
    if (destination.read(file) == source.read(file)) continue;
    throw Error(ErrorKind::failed, "{} does not read back as it was written", destination.where(file))
        .next("the source still has everything; check the destination, and run the command again");
  }
}

void copy(Objects& source, Objects& destination) {
  for (const std::string& file : files_of(source)) {
    const auto content = source.read(file);
    if (!content) throw Error(ErrorKind::failed, "{} cannot be read", source.where(file));
    destination.write(file, *content);
  }
  verify(source, destination);
}

// For a cluster that has left. Returns whether the destination has yet to be opened for use.
bool check_arrived(Objects& source, const Note& left, Objects& destination, const std::string& name) {
  const auto note = read_note(destination);
  if (note && !note->has_left && note->move_id == left.move_id) return true;
  if (!note && cluster_id(destination) == left.cluster_id) return false;
  if (!source.has(kRecord)) throw moved_error(left, name);
  throw Error(ErrorKind::invalid, "cluster {} was being moved to {}, and the store that --to names does not have it",
              name, left.other_store)
      .next(fmt::format("give --to that store; if it is lost, `slipway state forget -c {}` takes the cluster back",
                        name));
}

Note note_to_forget(Objects& objects, const std::string& name, const Location& root) {
  if (auto note = read_note(objects)) return std::move(*note);
  throw Error(ErrorKind::invalid,
              "the store {} has no note about a move of cluster {}, and no backup key of a destroyed one", root.str(),
              name);
}

}  // namespace

void move_cluster(const std::string& name, const Location& from, const Location& to) {
  std::error_code absent;
  if (from.in_full() == to.in_full() ||
      (from.folder() && to.folder() && std::filesystem::equivalent(*from.folder(), *to.folder(), absent))) {
    throw Error(ErrorKind::invalid, "--to names the store that cluster {} would be moved from", name)
        .next("give the source with --state, and the destination with --to");
  }
  move_cluster(name, *open_objects(from, name), from.in_full(), *open_objects(to, name), to.in_full());
}

void move_cluster(const std::string& name, Objects& source, const std::string& from, Objects& destination,
                  const std::string& to) {
  const auto lock = [&](Objects& objects, const std::string& store) {
    with_context(fmt::format("cluster {} in {}", name, store),
                 [&] { objects.lock(describe_holder("state move"), Takeover::if_abandoned); });
  };
  check_source(source, name, from);
  lock(source, from);
  check_source(source, name, from);
  lock(destination, to);

  const auto left = read_note(source);
  if (!left) {
    const std::string id = cluster_id(source);
    const std::string move_id = to_hex(random_bytes(8));
    check_vacant(destination, id, name, to);
    write_note(destination, {false, from, id, move_id});
    destination.remove(files_of(destination));
    copy(source, destination);
    // Agents refuse an epoch below one that they have seen.
    destination.raise_fence_above(source.fence().epoch);
    write_note(source, {true, to, id, move_id});
    destination.remove({kMoveNote});
  } else if (check_arrived(source, *left, destination, name)) {
    // Nothing has used either copy, but time has passed since this one was checked.
    copy(source, destination);
    destination.remove({kMoveNote});
  }
  source.remove(files_of(source));
  source.sweep();
}

void refuse_if_moved(Objects& objects, const std::string& name) {
  if (const auto note = read_note(objects)) throw moved_error(*note, name);
}

void refuse_if_any_moved(const Location& root) {
  for (const std::string& name : names_in(root)) {
    const auto objects = open_objects(root, name);
    if (objects->has(kMoveNote)) refuse_if_moved(*objects, name);
  }
}

Strings half_moved_clusters(const Location& root) {
  Strings names = names_in(root);
  std::erase_if(names, [&](const std::string& name) {
    const auto objects = open_objects(root, name);
    return !objects->has(kMoveNote) || !read_note(*objects).value_or(Note{}).has_left || files_of(*objects).empty();
  });
  return names;
}

bool has_move_note(const std::string& name, const Location& root) { return open_objects(root, name)->has(kMoveNote); }

std::string describe_forgetting(const std::string& name, const Location& root) {
  const auto objects = open_objects(root, name);
  const Note note = note_to_forget(*objects, name, root);
  if (!note.has_left)
    return fmt::format("Delete this copy of cluster {}, being sure that {} still has it?", name, note.other_store);
  if (!objects->has(kRecord)) return fmt::format("Forget that cluster {} moved to {}?", name, note.other_store);
  return fmt::format("Use cluster {} from here again, though {} may have it too?", name, note.other_store);
}

void forget_move(const std::string& name, const Location& root) {
  const auto objects = open_objects(root, name);
  with_context("cluster " + name, [&] { objects->lock(describe_holder("state forget"), Takeover::if_abandoned); });
  const Note note = note_to_forget(*objects, name, root);
  if (note.has_left && objects->has(kRecord) && is_in_use_there(note, name)) {
    throw Error(ErrorKind::invalid, "cluster {} has arrived in {}, and may have been changed there", name,
                note.other_store)
        .next("run the move again to finish it; then move it back, if you want it here");
  }
  if (!note.has_left) objects->remove(files_of(*objects));
  objects->remove({kMoveNote});
}

}  // namespace slipway::store
