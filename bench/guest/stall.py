"""stall VICTIM APISERVER...: keeps a connection to VICTIM busy until another apiserver has taken over.

Makes the file `connected` when the fault may come. Prints the longest time between two answers, and the monotonic time
at which the connection to VICTIM ended.
"""

import json
import ssl
import sys
import time
from http.client import HTTPSConnection

from .api import FOLDER, connection, get

# A read that goes through authentication, authorization and etcd.
PATH = "/api/v1/namespaces/default"
PAUSE = 0.02
# Far beyond the target, so that HAProxy ends a stall and the client does not.
PATIENCE = 60
STEADY_SECONDS = 1


def ask(api: HTTPSConnection, apiservers: set[str]) -> str | None:
    """The address of the apiserver that answered, which its certificate tells."""
    if get(api, PATH) is None or not isinstance(api.sock, ssl.SSLSocket):
        return None
    names = (api.sock.getpeercert() or {}).get("subjectAltName", ())
    found = apiservers & {str(name[1]) for name in names}
    if len(found) != 1:
        sys.exit(f"an apiserver's certificate does not tell which one it is: {names}")
    return found.pop()


def connect_to(victim: str, api: HTTPSConnection, apiservers: set[str]) -> None:
    """Reconnects until HAProxy has shown every apiserver to be in service, and has then given the victim."""
    seen: set[str | None] = set()
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        seen.add(server := ask(api, apiservers))
        if server == victim and apiservers <= seen:
            return
        api.close()
        time.sleep(PAUSE)
    sys.exit(f"HAProxy did not lead to every apiserver in {PATIENCE} s, only to {seen}")


def main() -> None:
    victim, apiservers = sys.argv[1], set(sys.argv[2:])
    api = connection(timeout=PATIENCE)
    connect_to(victim, api, apiservers)
    (FOLDER / "connected").touch()

    answered = time.monotonic()
    deadline = answered + PATIENCE
    longest = 0.0
    left: float | None = None
    moved: float | None = None
    while time.monotonic() < deadline and not (moved and answered > moved + STEADY_SECONDS):
        server = ask(api, apiservers)
        now = time.monotonic()
        if server != victim:
            left = left or now
        if server:
            longest, answered = max(longest, now - answered), now
            if left:
                moved = moved or now
        time.sleep(PAUSE)
    if not left:
        sys.exit(f"{victim} never stopped answering")
    # A stall that never ended counts for as long as it was watched.
    print(json.dumps({"longest": max(longest, time.monotonic() - answered), "left": left}))


if __name__ == "__main__":
    main()
