"""Filling a registry, and noticing one that does not serve what it was given."""

from .gap import ALTERING, FAR_MIRROR, LOGIN, MIRROR, ORIGIN, PROXY, group, plain


def test_a_registry_is_filled_from_a_bundle_with_every_digest_kept(gap, slipway, source):
    tagged, pinned = gap.publish("team/tagged:1"), gap.publish("team/pinned:2", "--format=v2s2")
    groups = group(f"{ORIGIN}/team/tagged:1", f"{ORIGIN}/team/pinned:2@{pinned}", f"{ORIGIN}/team/tagged@{tagged}")
    bundle = slipway.folder / "images.tar"
    spec = slipway.write_spec("filled", assets=source, nodeGroups=groups, registries=plain(ORIGIN))
    slipway.run("asset", "bundle", "-f", spec, "--to", bundle)
    asked = gap.log(ORIGIN)

    inside = gap.slipway(slipway.folder / "inside")

    def copy(code=0, **registry):
        assets = {"source": str(bundle), "imageRepository": f"{MIRROR}/k8s"}
        spec = inside.write_spec("filled", assets=assets, nodeGroups=groups, registries=[{"host": MIRROR} | registry])
        return inside.run("asset", "copy", "-f", spec, code=code)

    trust = {"caFile": str(gap.certificate)}
    assert "caFile" in copy(1).stderr
    assert "slipway secret set" in copy(1, **trust).stderr
    inside.run("secret", "set", "mirror", "-c", "filled", stdin="me:hunter2")
    refusal = copy(1, **trust, credentials={"secret": "mirror"}).stderr
    assert "refuses access" in refusal and "hunter2" not in refusal
    inside.run("secret", "set", "mirror", "-c", "filled", stdin=LOGIN)
    images = copy(**trust, credentials={"secret": "mirror"}).stdout.split()

    assert images[3:] == [
        f"{MIRROR}/k8s/origin.test_5001/team/pinned:2@{pinned}",
        f"{MIRROR}/k8s/origin.test_5001/team/tagged:1@{tagged}",
        f"{MIRROR}/k8s/origin.test_5001/team/tagged@{tagged}",
    ]
    assert images[0].startswith(f"{MIRROR}/k8s/slipway.local/pause:")
    for name, digest in (image.split("@") for image in images[:5]):
        assert gap.served(name) == digest
    assert copy(**trust, credentials={"secret": "mirror"}).stdout.split() == images
    assert gap.log(ORIGIN) == asked


def test_skopeo_goes_through_the_proxy_and_trusts_the_specs_authorities(gap, slipway, source):
    login = {"credentials": {"secret": "login"}}
    outside = {"httpProxy": {"url": f"http://{PROXY}"} | login, "trustedCAs": [str(gap.certificate)]}
    spec = slipway.write_spec("far", assets=source, registries=[{"host": FAR_MIRROR} | login], **outside)
    slipway.run("secret", "set", "login", "-c", "far", stdin=LOGIN)
    for image in slipway.json("asset", "copy", "-f", spec, "--to", f"{FAR_MIRROR}/far/")["images"]:
        name, digest = image.replace(FAR_MIRROR, MIRROR).split("@")
        assert gap.served(name) == digest
    assert f"CONNECT {FAR_MIRROR}" in gap.log(PROXY)


def test_a_mirror_that_lacks_or_alters_a_manifest_stops_the_apply(gap, slipway, source):
    wanted = gap.publish("team/app:3")
    fields = {"nodeGroups": group(f"{ORIGIN}/team/app:3@{wanted}"), "registries": plain(ORIGIN, ALTERING)}
    spec = slipway.write_spec("altered", assets=source | {"imageRepository": f"{ALTERING}/k8s"}, **fields)
    assert "slipway asset copy" in slipway.run("apply", "-f", spec, "--yes", code=2).stderr

    slipway.run("asset", "copy", "-f", spec, "--to", f"{ORIGIN}/k8s")
    altered = gap.served(f"{ALTERING}/k8s/origin.test_5001/team/app:3")
    refusal = slipway.run("apply", "-f", spec, "--yes", code=1).stderr
    assert altered != wanted and f"gives the manifest {altered}" in refusal and f"{wanted} is wanted" in refusal

    gap.publish("other/origin.test_5001/team/app:3")
    spec = slipway.write_spec("stale", assets=source | {"imageRepository": f"{ORIGIN}/other"}, **fields)
    refusal = slipway.run("apply", "-f", spec, "--yes", code=1).stderr
    assert gap.served(f"{ORIGIN}/other/origin.test_5001/team/app:3") in refusal and f"{wanted} is wanted" in refusal


def test_a_destination_that_is_neither_registry_nor_folder_is_refused(slipway, source):
    spec = slipway.write_spec("nowhere", assets=source)
    assert "nowhere to copy to" in slipway.run("asset", "copy", "-f", spec, code=2).stderr
    for typed in ("mirror", f"https://me:hunter2@{MIRROR}/k8s", f"{MIRROR}/K8s"):
        refusal = slipway.run("asset", "copy", "-f", spec, "--to", typed, code=2).stderr
        assert "neither a registry nor a folder" in refusal and "hunter2" not in refusal
