"""Stand-ins on loopback: a receiver of webhooks, and pyannoteAI as its docs describe it."""

import base64
import hmac
import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import httpx
from standardwebhooks import Webhook


class Server:
    """A subclass has `answer(method, path, headers, body) -> (status, headers, JSON)`."""

    def __enter__(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, headers, answer = server.answer(self.command, self.path, self.headers, body)
                data = json.dumps(answer).encode()
                with suppress(ConnectionError):
                    self.send_response(status)
                    for name, value in (headers | {"Content-Length": len(data)}).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(data)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()


class Receiver(Server):
    """It notes only what the format's own library verifies."""

    SECRET = "whsec_" + base64.b64encode(b"thirty-two bytes for the tests..").decode()

    def __init__(self):
        self.calls, self.paths = [], set()
        self.respond = lambda payload: 200

    def answer(self, method, path, headers, body):
        self.paths.add(path)
        payload = Webhook(self.SECRET).verify(body, dict(headers))
        status = self.respond(payload)
        self.calls.append((headers["webhook-id"], payload, status))
        return status, {"Location": f"{self.url}/elsewhere"}, {}

    def about(self, meeting):
        return [call for call in self.calls if call[1]["data"]["meeting_id"] == meeting.id]


class PyannoteAI(Server):
    """Unlike the service, it takes a webhook's address without HTTPS, and waits to be told."""

    KEY, SECRET = "stand-in-key", "stand-in-secret"

    def __init__(self):
        self.jobs = []
        self.script = []  # Statuses for the next submissions.

    def answer(self, method, path, headers, body):
        if headers["authorization"] != f"Bearer {self.KEY}":
            return _error(401)
        if (method, path) == ("GET", "/v1/test"):
            return 200, {}, {"status": "OK"}
        if (method, path) == ("POST", "/v1/diarize"):
            if self.script:
                return _error(self.script.pop(0))
            self.jobs.append(job := Job(json.loads(body)))
            return 200, {}, {"jobId": job.id, "status": job.status}
        for job in self.jobs:
            if (method, path) == ("GET", f"/v1/jobs/{job.id}"):
                return 200, {}, job.shown(with_output=True)
        return _error(404)


class Job:
    def __init__(self, request):
        self.id, self.request, self.status, self.output = str(uuid4()), request, "created", None

    def download(self):
        return httpx.get(self.request["url"], trust_env=False)

    def succeed(self, *turns):
        found = [dict(zip(("start", "end", "speaker"), turn, strict=True)) for turn in turns]
        self.status, self.output = "succeeded", {"diarization": found}
        if self.request.get("exclusive"):
            self.output["exclusiveDiarization"] = found

    def shown(self, with_output):
        output = {"output": self.output} if with_output and self.output else {}
        return {"jobId": self.id, "status": self.status} | output

    def call_back(self, secret=PyannoteAI.SECRET, age_s=0, spell=bytes.hex):
        body = json.dumps(self.shown(with_output=not self.request.get("webhookStatusOnly")))
        stamp = str(int(time.time() - age_s))
        digest = hmac.digest(secret.encode(), f"v0:{stamp}:{body}".encode(), "sha256")
        headers = {"X-Request-Timestamp": stamp, "X-Signature": spell(digest)}
        url = self.request["webhook"]
        return httpx.post(url, content=body, headers=headers, trust_env=False).status_code


def _error(status):
    headers = {"Retry-After": 1} if status == 429 else {}
    return status, headers, {"requestId": str(uuid4()), "message": "The service's own words."}
