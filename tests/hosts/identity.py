"""An OpenID Connect issuer and two webhooks in one HTTPS server: `identity.py ADDRESS PORT CERTIFICATE KEY`."""

import base64
import http.server
import json
import ssl
import subprocess
import sys
import time

URL = "https://mirror.test:8443"


def encoded(content):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    return base64.urlsafe_b64encode(content).rstrip(b"=").decode()


def openssl(*argv, stdin=b""):
    return subprocess.run(["openssl", *argv], input=stdin, capture_output=True, check=True, timeout=30).stdout


def id_token(key, **claims):
    claims = {"iss": URL, "aud": "kubernetes", "exp": int(time.time()) + 3600} | claims
    text = f"{encoded({'alg': 'RS256'})}.{encoded(claims)}"
    return f"{text}.{encoded(openssl('dgst', '-sha256', '-sign', key, stdin=text.encode()))}"


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self, value):
        body = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        modulus = bytes.fromhex(openssl("rsa", "-in", sys.argv[4], "-noout", "-modulus").decode().split("=")[1])
        keys = [{"kty": "RSA", "alg": "RS256", "use": "sig", "n": encoded(modulus), "e": "AQAB"}]
        self.answer({"issuer": URL, "jwks_uri": f"{URL}/keys", "keys": keys})

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        spec = review["spec"]
        if review["kind"] == "TokenReview":
            status = {"authenticated": spec["token"] == "open-sesame", "user": {"username": "ali"}}
        else:
            status = {"allowed": (spec["user"], spec.get("resourceAttributes", {}).get("resource")) == ("ali", "nodes")}
        self.answer(review | {"status": status})


if __name__ == "__main__":
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[3], sys.argv[4])
    server = http.server.ThreadingHTTPServer((sys.argv[1], int(sys.argv[2])), Handler)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.serve_forever()
