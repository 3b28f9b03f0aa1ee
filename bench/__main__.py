"""The command line: python -m bench [BENCHMARK]..."""

import argparse
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

from . import addons, agent, backup, create, failover, host, hosts, plan, policy, scale, service, survive, upgrade
from .cluster import HIGHLY_AVAILABLE, SINGLE, temporary_cluster
from .commands import BenchError, say
from .report import Figure, as_json, as_table

BENCHMARKS = (
    "create",
    "failover",
    "saturation",
    "agent",
    "soak",
    "scale",
    "synthetic",
    "upgrade",
    "plan",
    "hosts",
    "survive",
    "backup",
    "addons",
    "service",
    "policy",
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description="Measure Slipway; see docs/benchmarks.md.")
    parser.add_argument("benchmarks", nargs="*", metavar="BENCHMARK", help=f"{', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--runs", type=int, default=5, metavar="N", help="how often to repeat (default: 5)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every sample to FILE")
    parser.add_argument(
        "--slipway", type=Path, default=Path("build/slipway"), metavar="PATH", help="default: build/slipway"
    )
    arguments = parser.parse_args()
    for name in arguments.benchmarks:
        if name not in BENCHMARKS:
            parser.error(f'unknown benchmark "{name}"; choose from {", ".join(BENCHMARKS)}')
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if arguments.json and (arguments.json.is_dir() or not arguments.json.parent.is_dir()):
        parser.error(f"cannot write {arguments.json}")
    if not (arguments.slipway.is_file() and os.access(arguments.slipway, os.X_OK)):
        parser.error(f"{arguments.slipway} is not a program; run `make build`, or give --slipway")
    if os.geteuid() != 0:
        parser.error("local clusters need root; run `make bench`")
    return arguments


def measure(slipway: Path, chosen: list[str], runs: int) -> Iterator[Figure]:
    if "create" in chosen:
        yield from create.measure(slipway, runs)
    if {"agent", "failover", "saturation", "soak"} & set(chosen):
        with temporary_cluster(slipway, HIGHLY_AVAILABLE) as cluster:
            say(f"making a cluster of {cluster.shape}")
            cluster.up()
            # The agent goes first, while nothing has disturbed the cluster.
            if "agent" in chosen:
                yield from agent.measure(cluster)
            if "failover" in chosen:
                yield from failover.measure(cluster, runs)
            if "saturation" in chosen:
                yield from failover.measure_saturated(cluster)
            if "soak" in chosen:
                yield from agent.soak(cluster)
    if "scale" in chosen:
        yield from scale.measure_real(slipway)
    if "synthetic" in chosen:
        yield from scale.measure_synthetic(slipway, runs)
    if "upgrade" in chosen:
        yield from upgrade.measure(slipway, runs)
    if "plan" in chosen:
        yield from plan.measure(runs)
    if "hosts" in chosen:
        yield from hosts.measure(slipway, runs)
    if "survive" in chosen:
        yield from survive.measure(slipway, runs)
    if "backup" in chosen:
        yield from backup.measure(slipway, runs)
    if "addons" in chosen:
        yield from addons.measure(slipway, runs)
    if "service" in chosen:
        yield from service.measure(slipway, runs)
    if "policy" in chosen:
        yield from policy.measure(slipway, runs)


def main() -> int:
    arguments = parse_arguments()
    slipway = arguments.slipway.resolve()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)

    setting: dict[str, str] = {}
    figures: list[Figure] = []
    status = 0
    try:
        say("warming the asset cache")
        with temporary_cluster(slipway, SINGLE) as cluster:
            cluster.make_blank_machines()
            setting = host.describe(cluster)
        for figure in measure(slipway, arguments.benchmarks or list(BENCHMARKS), arguments.runs):
            figures.append(figure)
    except (BenchError, OSError) as error:
        say(f"error: {error}")
        status = 1
    except KeyboardInterrupt:
        say("interrupted")
        status = 130

    # What was measured before a failure took minutes, and is still true.
    if figures:
        print(as_table(setting, figures))
        if arguments.json:
            arguments.json.write_text(as_json(setting, figures))
    return status


if __name__ == "__main__":
    sys.exit(main())
