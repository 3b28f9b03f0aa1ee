"""Two proxies, run as a program inside the tests' network namespace: `servers.py KIND ADDRESS PORT ARGUMENT`."""

import base64
import http.client
import http.server
import select
import socket
import sys
import urllib.parse


class Relay(http.server.BaseHTTPRequestHandler):
    def relay(self, port, target, edit=lambda body: body):
        """Every server of the tests has this one's address."""
        server = http.client.HTTPConnection(self.server.server_address[0], port, timeout=30)
        server.request("GET", target, headers={"Accept": ", ".join(self.headers.get_all("Accept", ["*/*"]))})
        answer = server.getresponse()
        body = edit(answer.read()) if answer.status == 200 else answer.read()
        self.send_response(answer.status)
        self.send_header("Content-Type", answer.getheader("Content-Type", ""))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Altering(Relay):
    """Before the registry on port ARGUMENT. Its manifests mean the same, and have other digests."""

    def do_GET(self):
        self.relay(int(sys.argv[4]), self.path, lambda body: body + b"\n" if "/manifests/" in self.path else body)


class Forward(Relay):
    """For the USER:PASSWORD in the file ARGUMENT. It looks up no name, so it reaches those that its clients cannot."""

    def admits(self):
        with open(sys.argv[4], "rb") as login:
            if self.headers["Proxy-Authorization"] == "Basic " + base64.b64encode(login.read()).decode():
                return True
        self.send_error(407)
        return False

    def do_GET(self):
        if self.admits():
            url = urllib.parse.urlsplit(self.path)
            self.relay(url.port, url.path)

    def do_CONNECT(self):
        if not self.admits():
            return
        with socket.create_connection((self.server.server_address[0], int(self.path.split(":")[1])), 30) as far:
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while (ready := select.select(list(other), [], [], 30)[0]) and (data := ready[0].recv(65536)):
                other[ready[0]].sendall(data)


if __name__ == "__main__":
    handler = {"altering": Altering, "forward": Forward}[sys.argv[1]]
    http.server.ThreadingHTTPServer((sys.argv[2], int(sys.argv[3])), handler).serve_forever()
