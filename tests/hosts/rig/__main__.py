"""Keeps hosts up between runs."""

import argparse
import os
import shlex
from contextlib import ExitStack

from .rig import IMAGES, Rig


def up(folder: str, count: int, kind: str) -> None:
    rig = Rig.up(folder, keep=True)
    with ExitStack() as undo:
        undo.callback(rig.down)
        hosts = rig.add(*(f"host-{number + 1}" for number in range(count)), kind=kind)
        undo.pop_all()
    for host in hosts:
        print(host.name, host.address, host.second_address)
    print("Log in with:", shlex.join([*rig.prefix, "ssh", "-F", str(rig.ssh_config), "host-1"]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m tests.hosts.rig", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    start = commands.add_parser("up", help="start host-1 to host-COUNT")
    start.add_argument("folder")
    start.add_argument("count", type=int)
    start.add_argument("--kind", choices=IMAGES, default="prepared")
    enter = commands.add_parser("exec", help="run a command as root on a host, without SSH")
    enter.add_argument("folder")
    enter.add_argument("host")
    enter.add_argument("argv", nargs=argparse.REMAINDER)
    commands.add_parser("down", help="remove the hosts and the folder").add_argument("folder")
    commands.add_parser("prepare", help="make the root that hosts boot from, unless it is cached")
    options = parser.parse_args()
    if options.command == "up":
        up(options.folder, options.count, options.kind)
    elif options.command == "exec":
        argv = [*Rig(options.folder)[options.host].root_command(), *(options.argv or ["bash"])]
        os.execvp(argv[0], argv)
    elif options.command == "prepare":
        IMAGES["prepared"]()
    else:
        Rig(options.folder).down()


main()
