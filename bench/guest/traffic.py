"""traffic SERVICE SECONDS: 20 requests a second to a Service and 20 to the API, until the file `stop` appears.

Prints how many of each were made and how many failed.
"""

import json
import socket
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPSConnection

from .api import FAILURES, FOLDER, connection

PERIOD = 0.05
TIMEOUT = 5
PATH = "/api/v1/namespaces/default/configmaps/bench"


def ask_service(address: str) -> str | None:
    """Why it failed, if it did."""
    try:
        with socket.create_connection((address, 80), TIMEOUT) as client:
            client.sendall(b"x")
            return None if client.recv(1) == b"x" else "no echo"
    except OSError as error:
        return repr(error)


def ask_api(api: HTTPSConnection, number: int) -> str | None:
    try:
        if number % 2:
            patch = json.dumps({"data": {"number": str(number)}})
            api.request("PATCH", PATH, patch, {"Content-Type": "application/merge-patch+json"})
        else:
            api.request("GET", PATH)
        response = api.getresponse()
        response.read()
        failure = None if response.status == 200 else f"status {response.status}"
    except FAILURES as error:
        failure = repr(error)
    if failure:
        api.close()
    return failure


def repeat(ask: Callable[[int], str | None], seconds: float) -> dict[str, int]:
    counts = Counter({"requests": 0, "failed": 0, "failed twice": 0})
    began = time.monotonic()
    while not (FOLDER / "stop").exists() and time.monotonic() - began < seconds:
        counts["requests"] += 1
        if failure := ask(counts["requests"]):
            counts.update(["failed", f"{failure} at {time.monotonic() - began:.0f} s"])
            counts["failed twice"] += ask(counts["requests"]) is not None
        time.sleep(max(0, began + counts["requests"] * PERIOD - time.monotonic()))
    return counts


def main() -> None:
    address, seconds = sys.argv[1], float(sys.argv[2])
    api = connection(TIMEOUT)
    with ThreadPoolExecutor() as pool:
        to_service = pool.submit(repeat, lambda _: ask_service(address), seconds)
        to_api = pool.submit(repeat, lambda number: ask_api(api, number), seconds)
        (FOLDER / "started").touch()
    print(json.dumps({"service": to_service.result(), "api": to_api.result()}))


if __name__ == "__main__":
    main()
