"""Clients of the Kubernetes API that run beside a test, and take up new credentials as they come."""

import base64
import contextlib
import http.client
import itertools
import json
import ssl
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from urllib.parse import urlsplit

import yaml

FAILURES = (OSError, http.client.HTTPException)
LONGEST = 4 * 3600


class Api:
    """With one kubeconfig, and a new connection for each request."""

    def __init__(self, kubeconfig):
        config = yaml.safe_load(kubeconfig)
        fields = config["clusters"][0]["cluster"] | config["users"][0]["user"]
        pem = {name: base64.b64decode(value).decode() for name, value in fields.items() if name.endswith("-data")}
        self.server = urlsplit(fields["server"])
        self.context = ssl.create_default_context(cadata=pem["certificate-authority-data"])
        with tempfile.NamedTemporaryFile("w") as identity:
            identity.write(pem["client-certificate-data"] + pem["client-key-data"])
            identity.flush()
            self.context.load_cert_chain(identity.name)

    def ask(self, method, path, body=None, timeout=10):
        """The status and the body. When there is no answer, 0 and why."""
        connection = http.client.HTTPSConnection(
            self.server.hostname, self.server.port, timeout=timeout, context=self.context
        )
        with contextlib.closing(connection):
            try:
                connection.request(method, path, body and json.dumps(body), {"Content-Type": "application/json"})
                response = connection.getresponse()
                return response.status, response.read().decode()
            except FAILURES as error:
                return 0, repr(error)


class Clients(contextlib.AbstractContextManager):
    """Calls each task with an Api and a count, after each of its pauses, until the block ends."""

    def __init__(self, cluster, *tasks_and_pauses):
        self.cluster = cluster
        self.ended = Event()
        self.reload()
        loops = [*tasks_and_pauses, (lambda *_: self.reload(), 2)]
        self.pool = ThreadPoolExecutor(len(loops))
        self.loops = [self.pool.submit(self.repeat, *loop) for loop in loops]

    def reload(self):
        self.api = Api(self.cluster.run("kubeconfig").stdout)

    def repeat(self, task, pause):
        deadline = time.monotonic() + LONGEST
        for count in itertools.count():
            if self.ended.wait(pause) or time.monotonic() > deadline:
                return
            task(self.api, count)

    def __exit__(self, *_):
        self.ended.set()
        self.pool.shutdown()
        for loop in self.loops:
            loop.result()


@contextlib.contextmanager
def no_failed_request(cluster, *paths, excused=()):
    """Reads each path five times a second, through each apiserver in turn. An answer with an excused text is let go."""
    answers = []

    def reader(path):
        return lambda api, _: answers.append((*api.ask("GET", path), time.strftime("%T")))

    with Clients(cluster, *((reader(path), 0.2) for path in paths)):
        yield
    assert len(answers) > 10 * len(paths)
    failed = [answer for answer in answers if answer[0] != 200]
    print(f"{len(failed)} of {len(answers)} requests failed", *failed[:40], sep="\n")
    assert not [answer for answer in failed if not any(text in answer[1] for text in excused)]
    assert len(failed) < len(answers) / 10
