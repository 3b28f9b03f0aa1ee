"""The commands that need no cluster."""

import json
import shutil
import subprocess

import jsonschema
import pytest
import yaml

from .support.cli import BINARY, REPOSITORY

EXAMPLE = REPOSITORY / "examples/local.yaml"


def test_the_binary_is_static():
    headers = subprocess.check_output(["readelf", "--program-headers", BINARY], text=True, timeout=30)
    assert "LOAD" in headers
    assert "INTERP" not in headers


def test_the_starter_validates_and_fits_the_schema(slipway):
    starter = slipway.run("init").stdout
    slipway.run("validate", "-f", "-", stdin=starter)
    schema = slipway.json("schema")
    jsonschema.validate(yaml.safe_load(starter), schema)
    jsonschema.validate(slipway.json("render", "-f", EXAMPLE), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(starter.replace("role:", "rolle:")), schema)


def test_what_render_prints_renders_the_same(slipway):
    rendered = slipway.run("render", "-f", EXAMPLE).stdout
    assert yaml.safe_load(rendered) == slipway.json("render", "-f", EXAMPLE)
    assert slipway.run("render", "-f", "-", stdin=rendered).stdout == rendered


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: json.dumps(yaml.safe_load(text), indent="\t").encode(),
        lambda text: ("---\n" + text.replace("name: demo", "name: Demo")).encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(slipway, tmp_path, save):
    (tmp_path / "saved.yaml").write_bytes(save(EXAMPLE.read_text()))
    assert slipway.json("render", "-f", tmp_path / "saved.yaml") == slipway.json("render", "-f", EXAMPLE)


@pytest.mark.parametrize("command", [["validate"], ["render"], ["plan"], ["apply", "--yes"]])
def test_every_command_gives_every_finding_with_its_line(slipway, tmp_path, command):
    bad = tmp_path / "bad.yaml"
    bad.write_text("spec:\n  network:\n    podCidrs: []\n    serviceCIDRs: [10.244.0.0/20]\n  etcd: {}\n  etcd: {}\n")
    result = slipway.run(*command, "-f", EXAMPLE, "-f", bad, code=2)
    assert f'error: {bad}:3:5: unknown field "podCidrs" in spec.network; did you mean "podCIDRs"?' in result.stderr
    assert f"error: {bad}:6:3: " in result.stderr
    assert (result.stdout, slipway.state.exists()) == ("", False)


def test_overlapping_a_default_range_is_refused_naming_both_fields(slipway):
    spec = slipway.write_spec("overlap", network={"serviceCIDRs": ["10.244.0.0/20"]})
    (finding,) = slipway.run("validate", "-f", spec, code=2).stderr.splitlines()
    assert "podCIDRs" in finding
    assert "serviceCIDRs" in finding


def test_an_endless_file_is_refused(slipway):
    assert "MiB" in slipway.run("validate", "-f", "/dev/zero", code=2).stderr


def test_a_plan_for_a_new_cluster_lists_its_steps_and_touches_nothing(slipway):
    plan = slipway.json("plan", "-f", EXAMPLE, "--exit-code", code=4)
    assert {tuple(step) for step in plan["steps"]} == {("action", "target", "reason", "disruptive", "deletions")}
    assert len([step for step in plan["steps"] if step["action"] == "create-machine"]) == 5
    assert not slipway.state.exists()


@pytest.mark.parametrize(
    ("programs", "source"), [("conda apt-get", "packages"), ("conda", "upstream"), ("apt-get", "upstream")]
)
def test_the_plan_says_which_source_the_host_gets(slipway, tmp_path, programs, source):
    for program in programs.split():
        shutil.copy("/bin/true", tmp_path / program)
    slipway.env["PATH"] = str(tmp_path)
    assert f"from {source}\n" in slipway.run("plan", "-f", EXAMPLE).stdout


def test_apply_in_a_pipe_needs_yes(slipway):
    assert "--yes" in slipway.run("apply", "-f", EXAMPLE, code=2).stderr
    assert slipway.json("list") == []


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["stauts"], 'did you mean "status"'),
        (["up", "--sealed", "--worker", "2"], 'did you mean "--workers"'),
        (["up", "--sealed", "--controllers", "2"], "1, 3 or 5"),
        (["up", "--sealed", "--workers", "many"], "whole number"),
        (["up", "--sealed", "--kubernetes", "1.34"], "1.34.3"),
        (["up", "../escape", "--sealed"], "cluster name"),
        (["status"], "has no cluster"),
        (["destroy", "--yes"], "name"),
        (["destroy", "ghost", "--yes"], 'no cluster "ghost"'),
        (["validate"], "--file is required"),
        (["apply", "--yes"], "--file or --plan"),
        (["apply", "--plan", EXAMPLE], "is not a plan"),
        (["apply", "--plan", "saved", "--only", "workers"], "--only cannot go with --plan"),
        (["plan", "-f", EXAMPLE, "--only", "nobody"], 'no node group "nobody"'),
        (["plan", "-f", EXAMPLE, "--out", EXAMPLE], "is not overwritten"),
        (["rollback", "latest"], "a revision is a number"),
        (["node", "roll"], "no command to run"),
        (["validate", "-f", "/no/such.yaml"], "No such file"),
        (["kubectl", "get", "pods"], "put -- before"),
        (["list", "-o", "xml"], "one of"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(slipway, args, message):
    assert message in slipway.run(*args, code=2).stderr
    assert not slipway.state.exists()


@pytest.mark.parametrize(
    ("shell", "script"),
    [
        (
            "bash",
            "source <(slipway completion bash); COMP_WORDS=(slipway node st); COMP_CWORD=2; _slipway; "
            'echo "${COMPREPLY[@]}"',
        ),
        (
            "zsh",
            "compdef() { :; }; compadd() { print ${(P)2}; }; source <(slipway completion zsh); "
            "words=(slipway node st); CURRENT=3; _slipway",
        ),
        ("fish", "slipway completion fish | source; complete -C 'slipway node st'"),
    ],
)
def test_completion_works_in_each_shell(slipway, tmp_path, shell, script):
    (tmp_path / "slipway").symlink_to(BINARY)
    env = slipway.env | {"PATH": f"{tmp_path}:/usr/bin:/bin", "HOME": str(tmp_path)}
    assert sorted(subprocess.check_output([shell, "-c", script], env=env, text=True, timeout=60).split()) == [
        "start",
        "stop",
    ]
