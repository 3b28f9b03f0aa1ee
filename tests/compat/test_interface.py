"""What a script can name in the release, it can still name: commands, options and the spec's fields."""

import re

import pytest

from .support import missing

PROVIDERS = ["local", "ssh", "openstack", "aws", "gce", "azure", "hetzner", "scaleway"]


def commands_and_options(slipway, *command):
    """Each as it is typed, such as `backup create --to`."""
    text = slipway.run(*command, "--help").stdout
    names = [name for listed in re.findall(r"^  (-\S+)", text, re.MULTILINE) for name in listed.split(",")]
    found = {" ".join([*command, name]) for name in names}
    for name in re.findall(r"^  ([a-z][\w-]*) ", text.partition("ommands:\n")[2], re.MULTILINE):
        found |= commands_and_options(slipway, *command, name)
    return found


def fields_and_choices(schema, path=""):
    """Each field's path, and each value that a field lists."""
    found = {path, *(f"{path}={choice}" for choice in schema.get("enum", []))}
    for name, inner in schema.get("properties", {}).items():
        found |= fields_and_choices(inner, f"{path}.{name}")
    inner = [
        schema.get("items"),
        schema.get("additionalProperties"),
        *schema.get("anyOf", []),
        *schema.get("oneOf", []),
    ]
    return found.union(*(fields_and_choices(part, path) for part in inner if isinstance(part, dict)))


def test_every_command_and_option_is_still_there(builds):
    released = commands_and_options(builds.old)
    assert {"backup create --to", "access token create --role", "apply -f"} <= released
    assert released - commands_and_options(builds.new) == set()


def test_every_field_of_the_spec_is_still_there(builds):
    released = fields_and_choices(builds.old.json("schema"))
    assert {".spec.backup.every", ".spec.nodeGroups.role=controller"} <= released
    assert released - fields_and_choices(builds.new.json("schema")) == set()


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_starter_spec_with_its_defaults_written_out_means_what_it_meant(builds, provider):
    starter = builds.old.run("init", "--provider", provider).stdout
    file = builds.folder / "cluster.yaml"
    file.write_text(builds.old.run("render", "-f", "-", stdin=starter).stdout)
    assert missing(builds.old.json("render", "-f", file), builds.new.json("render", "-f", file)) == []
    builds.new.run("validate", "-f", "-", stdin=starter)


def test_the_comparison_allows_a_new_key_and_nothing_else():
    old = {"nodes": [{"name": "a", "ready": True}]}
    assert missing(old, {"nodes": [{"name": "a", "ready": True, "zone": "z"}]}) == []
    assert missing(old, {"nodes": [{"name": "b"}]}) == ["/nodes/0/ready is gone", "/nodes/0/name was 'a', and is 'b'"]
    assert missing(old, {"nodes": []}) != []
