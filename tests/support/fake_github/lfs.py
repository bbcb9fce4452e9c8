"""Git LFS: the batch API, and the storage at a second address, which must never see a token."""

import base64
import threading
from http.server import ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.fake_github.server import Handler
from tests.support.fake_github.traffic import Reply, Request, Traffic, failure
from tests.support.lfs import Store

MEDIA_TYPE = "application/vnd.git-lfs+json"


class Lfs(Store):
    """Keeps the objects where a bare clone does, so that the repository can be read in place too."""

    def __init__(self, hub):
        super().__init__(hub.history.git.path + "lfs")
        self.hub, self.storages = hub, []
        self.batches = []
        """The ids that each request to the batch API asked for."""
        self.header = {"X-Signature": "signed"}
        """What the batch API tells its client to send to the storage."""
        self.traffic = Traffic()
        """The requests to the storage."""

    @property
    def downloads(self):
        return [request.path.rpartition("/")[2] for request in self.traffic.requests]

    def new_storage(self):
        """Gives the address of another server that has the objects."""
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.hub, server.serve, server.handle_error = self.hub, self._serve, lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.storages.append(server)
        return f"http://127.0.0.1:{server.server_port}"

    def stop(self):
        for server in self.storages:
            server.shutdown()
            server.server_close()

    def batch(self, request):
        assert request.method == "POST"
        assert request.headers["accept"] == request.headers["content-type"] == MEDIA_TYPE
        assert request.headers["authorization"].startswith("Basic ")
        assert request.json["operation"] == "download"
        if len(objects := request.json["objects"]) > 100:
            return failure(413, "More than 100 objects specified.")
        if not self.storages:
            self.url = self.new_storage()
        self.batches.append([each["oid"] for each in objects])
        headers = {"content-type": MEDIA_TYPE, "set-cookie": "session=ours; Path=/"}
        return Reply(200, {"objects": [each | self._offer(each["oid"]) for each in objects]}, headers)

    def _offer(self, oid):
        if not self.place(oid).exists():
            return {"error": {"code": 404, "message": "Object does not exist on the server"}}
        return {"actions": {"download": {"href": f"{self.url}/{oid}?key=private", "header": self.header}}}

    def _serve(self, method, target, headers, content):
        request = Request(method, urlsplit(target).path, {}, headers, content)
        self.traffic.requests.append(request)
        secrets = [*self.hub.tokens, "session=ours"]
        secrets += [base64.b64encode(f"x-access-token:{each}".encode()).decode() for each in self.hub.tokens]
        if any(secret in f"{target} {headers}" for secret in secrets):
            self.hub.traffic.violations.append(f"{request}: the storage was sent a token or a cookie")
        reply = self.traffic.interfere(request, after=False)
        return reply or Reply(200, self.place(request.path.rpartition("/")[2]).read_bytes())
