// An operator: runs the engine in a simulated world, edits the spec, and judges the result.
#pragma once

#include "engine/change.h"
#include "world.h"

namespace slipway::sim {

// Hosts are drawn from a pool.
Spec first_spec(int controllers, int workers, ProviderKind provider = ProviderKind::local);
// One legal edit, or one with a flag that stops a component.
void edit_at_random(Spec& spec, Scheduler& dice);

enum class Result { done, refused, failed, crashed };
// A command, and what its operator says beforehand.
struct Command {
  engine::Intent intent;
  engine::Request request;
  engine::Consent consent = {.unattended = true, .allow_delete = true, .discard_writes = true};
  int64_t keeps_eras_after = Agreement{}.keeps_eras_after;
};
Result run(World& world, Command command, Chaos chaos = {});
// An apply.
Result run(World& world, engine::Request request, Chaos chaos = {});

// Every host is on, and can be reached.
void mend_hosts(World& world);
// For a while, nothing happens but that clients write.
void let_clients_write(World& world);
// Every how many writes a test kills a command. STRIDE sets it.
int stride();
// What led up to the first violation.
std::string story(const World& world);

// Applies the spec with nothing going wrong, and requires that the world then matches it in every way.
void finish(World& world, const Spec& spec);

// Several rounds of edits, each with faults and crashes and then a calm apply.
void live(World& world);

}  // namespace slipway::sim
