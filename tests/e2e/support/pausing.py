"""Holding off the agents' repairs, for a test of what `plan` and `apply` make of the damage."""

from .cli import until


def pause_repairs(cluster, *nodes):
    """Returns once these nodes have heard of it."""
    cluster.run("pause")
    for node in nodes:
        until(
            lambda node=node: cluster.on(node, "test", "-e", "/run/slipway/paused", code=None).returncode == 0,
            f"{node} has paused its repairs",
        )
