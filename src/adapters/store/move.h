// Carrying a cluster from one store to another, so that it is never in use in both and never whole in neither.
//
// The destination gets a note that the cluster is arriving, and then the files. The source's note, that it has left, is
// the point of no return. Only then is the first note removed, and after that the source's files. No other command uses
// a cluster that has either note.
#pragma once

#include "adapters/store/objects.h"

namespace slipway::store {

// Takes both locks, and needs no key. It can be interrupted anywhere, and is finished by calling it again.
void move_cluster(const std::string& name, const Location& from, const Location& to);
// The same, with the stores opened.
void move_cluster(const std::string& name, Objects& source, const std::string& from, Objects& destination,
                  const std::string& to);

// Throws, saying where to find the cluster, if it has either note.
void refuse_if_moved(Objects& objects, const std::string& name);
// The same for every name in the store: for when a command finds no cluster there.
void refuse_if_any_moved(const Location& root);
// Those that have left the store but whose files are still there.
Strings half_moved_clusters(const Location& root);

bool has_move_note(const std::string& name, const Location& root);
// What forget_move() would do, as a question. Throws if there is no note.
std::string describe_forgetting(const std::string& name, const Location& root);
// Removes the note, and with one of arrival, the unfinished copy.
void forget_move(const std::string& name, const Location& root);

}  // namespace slipway::store
