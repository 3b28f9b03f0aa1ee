import time

from ..support.editing import Edited

# The probe gives up on a connection after 15 s.
LONGER_THAN_ONE_TRY = 20


def test_check_waits_for_a_late_kube_proxy_until_its_timeout(slipway):
    cluster = Edited(slipway, "late")
    cluster.await_check()
    with cluster.frozen("control-1", "kube-proxy"):
        checks = slipway.json("check", "--timeout=20s", code=1)["checks"]
        assert [check["name"] for check in checks if not check["ok"]] == ["service"]
        patient = cluster.spawn("check")
        assert any("checking service" in line for line in patient.stdout)
        time.sleep(LONGER_THAN_ONE_TRY)
    said = patient.communicate(timeout=300)
    assert patient.returncode == 0, said
