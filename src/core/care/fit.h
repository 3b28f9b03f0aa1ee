// Where the scheduler could put a pod: its hard rules, on nodes that exist and on nodes that might.
#pragma once

#include <list>

#include "core/care/snapshot.h"

namespace slipway::care {

// A label selector. Null selects nothing.
bool selects(const Json& selector, const StringMap& labels);

// A node with what is on it.
struct Place {
  Node node;
  Resources free;
  std::vector<const Pod*> pods;

  explicit Place(Node own);
  void put(const Pod& pod);
};

// It points into the snapshot.
class Board {
 public:
  explicit Board(const ClusterSnapshot& snapshot);

  bool fits(const Pod& pod, const Place& place) const;
  // On the first node that is Ready and that it fits. Null if there is none.
  const Place* place(const Pod& pod);

  std::list<Place> places;

 private:
  bool suits_neighbours(const Pod& pod, const Place& place) const;
  bool is_spread(const Pod& pod, const Place& place, const Json& rule) const;

  const ClusterSnapshot* snapshot_;
};

}  // namespace slipway::care
