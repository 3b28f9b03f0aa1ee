// An operator: runs the engine in a simulated world, edits the spec, and judges the result.
#pragma once

#include "engine/operation.h"
#include "world.h"

namespace slipway::sim {

Spec first_spec(int controllers, int workers);
// One legal edit, or one with a flag that stops a component.
void edit_at_random(Spec& spec, Scheduler& dice);

enum class Result { done, refused, failed, crashed };
// A roll if the request has a command, a rotation of every key if its options say so, and otherwise an apply.
Result run(World& world, engine::Request request, Chaos chaos = {});

// Applies the spec with nothing going wrong, and requires that the world then matches it in every way.
void finish(World& world, const Spec& spec);

// Several rounds of edits, each with faults and crashes and then a calm apply.
void live(World& world);

}  // namespace slipway::sim
