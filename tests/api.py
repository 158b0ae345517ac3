"""The HTTP API as tests use it. Calls that set a scene must succeed."""

import re

import httpx

from tests.recorder import WEBM
from tests.waiting import eventually

AT_REST = ("awaiting_speakers", "awaiting_review", "confirmed", "failed")


class Api(httpx.Client):
    def __init__(self, address):
        headers = {"Authorization": f"Bearer {address.token}"}
        super().__init__(base_url=address.url, headers=headers, timeout=60, trust_env=False)

    def create(self, **fields):
        body = {"title": "Test", "confirm_speakers": False} | fields
        return Meeting(self, self.post("/api/meetings", json=body).raise_for_status().json()["id"])


class Meeting:
    def __init__(self, api, meeting_id):
        self.api, self.id, self.path = api, meeting_id, f"/api/meetings/{meeting_id}"

    def call(self, method, path="", **body):
        return self.api.request(method, self.path + path, json=body or None)

    def do(self, method, path="", **body):
        response = self.call(method, path, **body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def open_run(self, mime_type=WEBM):
        return self.do("POST", "/runs", mime_type=mime_type)["run"]

    def put(self, run, seq, chunk):
        return self.api.put(f"{self.path}/runs/{run}/chunks/{seq}", content=chunk)

    def record(self, chunks, mime_type=WEBM, order=None):
        """Opens a run and sends these chunks, or those that `order` names. It stays open."""
        run = self.open_run(mime_type)
        for seq in range(len(chunks)) if order is None else order:
            response = self.put(run, seq, chunks[seq])
            assert response.status_code == 204, response.text
        return run

    def end(self, chunks):
        return self.do("POST", "/end", last_seq=len(chunks) - 1)

    def upload(self, content):
        return self.api.put(f"{self.path}/upload", content=content)

    def get(self):
        return self.do("GET")

    def export(self, format="json", **params):
        response = self.api.get(f"{self.path}/export", params={"format": format, **params})
        return response.raise_for_status().json() if format == "json" else response.text

    def until(self, condition, timeout_s=180):
        eventually(lambda: condition(self.get()), timeout_s)
        return self.export()

    def finished(self):
        return self.until(lambda it: it["audio"] == "deleted" and it["state"] in AT_REST)


def words(export):
    return re.findall(r"[\w']+", " ".join(line["text"] for line in export["segments"]).lower())


def notices(meeting):
    return [notice["code"] for notice in meeting["notices"]]


def audio_files(stack, meeting):
    return list(stack.settings.audio_dir.glob(f"{meeting.id}*"))
