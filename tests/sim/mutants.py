"""Plants one bug at a time in a copy of the planner and the engine, and fails unless the simulation catches each.

Arguments choose the bugs whose names have one of those words.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# What goes wrong, the file, and the text that is replaced wherever it stands there.
MUTANTS = [
    (
        "a member restarts with another down",
        "core/plan/quorum.cpp",
        "voters() == 1 || up >= majority(voters())",
        "up < 99",
    ),
    ("a member leaves with another down", "core/plan/quorum.cpp", "up >= majority(voters() - 1)", "up < 99"),
    ("only the plan checks quorum", "engine/steps/etcd.cpp", "  make_way_for_", "  if (false) make_way_for_"),
    ("the leader is removed as it leads", "engine/steps/members.cpp", "!member.leader ||", "true ||"),
    ("a failed join stops a voter", "engine/steps/etcd.cpp", "if (with_vote_of(operation, node, kUndoing)) throw;", ""),
    ("unreachable is taken for absent", "core/plan/subjects.cpp", "!seen.machine || seen.blank", "!seen.state"),
    ("kubelets pass a skipped apiserver", "core/plan/rollout.cpp", "!must_wait_for_apiservers()", "true"),
    ("an interrupted trial is ignored", "core/plan/rollout.cpp", "|| !node->state->previous", "|| true"),
    ("the last apiserver is stopped", "engine/steps/members.cpp", "if (others.empty()) return;", "return;"),
    ("a kubelet crosses a minor undrained", "engine/steps/node.cpp", "if (step.disruptive)", "if (false)"),
    ("a cordon is forgotten after a crash", "core/plan/rollout_nodes.cpp", "&& object->second.borrowed", "&& false"),
    ("Secrets stay under a retired key", "engine/steps/rotation.cpp", "operation.kubernetes().rewrite_secrets();", ""),
    ("an apiserver keeps its old keys", "core/render/control_plane.cpp", "draft.cluster.keys.encryption_stamp", '""'),
    ("a stray machine is not removed", "core/plan/subjects.cpp", "!named_.contains(name)", "false"),
    (
        "a skipped controller serves the old data",
        "core/plan/restore.cpp",
        "&& seen(name).state) serving",
        "&& false) serving",
    ),
    ("a second run restores again", "core/plan/restore.cpp", "earlier->founded && !source_.anew", "false"),
    ("a restore does not say what it discards", "core/plan/restore.cpp", "if (cluster_.created) {", "if (false) {"),
    ("a host is used with no lease", "core/plan/pools.cpp", "if (is_made(lease))", "if (false)"),
]


def simulate(copy):
    """The first violation, or None."""
    subprocess.run(["ninja", "-C", copy / "build", "sim"], check=True, stdout=subprocess.DEVNULL, timeout=1800)
    command = [copy / "build/tests/sim/sim", "--gtest_fail_fast", "--gtest_brief=1"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=1800)
    if result.returncode == 0:
        return None
    found = re.search("VIOLATION: (.*)", result.stdout)
    assert found, f"the simulation failed without a violation:\n{result.stdout}{result.stderr}"
    return found[1]


def main():
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(ROOT, Path(folder, "slipway"), ignore=shutil.ignore_patterns("build", ".git")))
        subprocess.run(["cmake", "--preset", "release"], cwd=copy, check=True, stdout=subprocess.DEVNULL, timeout=300)
        assert simulate(copy) is None, "the simulation fails with no bug planted"
        for name, file, old, new in MUTANTS:
            if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
                continue
            source = copy / "src" / file
            original = source.read_text()
            assert old in original, f"{file} must have {old!r}"
            source.write_text(original.replace(old, new))
            violation = simulate(copy)
            source.write_text(original)
            print(f"{name}: {'caught: ' + violation if violation else 'MISSED'}", flush=True)
            missed += violation is None
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
