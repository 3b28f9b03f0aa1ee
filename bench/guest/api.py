"""A keep-alive client of the Kubernetes API, through this machine's HAProxy."""

import base64
import re
import ssl
from http.client import HTTPException, HTTPSConnection
from pathlib import Path

FOLDER = Path(__file__).parent
FAILURES = (OSError, HTTPException)


def _field(kubeconfig: str, name: str) -> str:
    return base64.b64decode(re.findall(rf"{name}: (\S+)", kubeconfig)[0]).decode()


def credentials(kubeconfig: str, folder: Path) -> ssl.SSLContext:
    identity = folder / "identity.pem"
    identity.write_text(_field(kubeconfig, "client-certificate-data") + _field(kubeconfig, "client-key-data"))
    context = ssl.create_default_context(cadata=_field(kubeconfig, "certificate-authority-data"))
    context.load_cert_chain(identity)
    return context


def connection(timeout: float) -> HTTPSConnection:
    """It connects at its first request, and again at the first after a failure."""
    context = credentials((FOLDER / "kubeconfig").read_text(), FOLDER)
    return HTTPSConnection("127.0.0.1", 6553, timeout=timeout, context=context)


def get(api: HTTPSConnection, path: str) -> bytes | None:
    """The body of a 200, or None after any failure, which also closes the connection."""
    try:
        api.request("GET", path)
        response = api.getresponse()
        body = response.read()
        if response.status == 200:
            return body
    except FAILURES:
        pass
    api.close()
    return None
