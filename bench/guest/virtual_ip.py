"""Asks ADDRESS for /livez on new connections for SECONDS, and prints the longest time between two answers."""

import contextlib
import http.client
import ssl
import sys
import time


def main() -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    answers = [time.monotonic()]
    while time.monotonic() < answers[0] + float(sys.argv[2]):
        connection = http.client.HTTPSConnection(sys.argv[1], 6443, timeout=0.2, context=context)
        with contextlib.suppress(OSError, http.client.HTTPException), contextlib.closing(connection):
            connection.request("GET", "/livez")
            connection.getresponse().read()
            answers.append(time.monotonic())
        time.sleep(0.05)
    answers.append(time.monotonic())
    print(max(later - earlier for earlier, later in zip(answers, answers[1:], strict=False)))


if __name__ == "__main__":
    main()
