"""Who may call each route, and a call to it that works. A route missing here fails the tests."""

from dataclasses import dataclass, field
from enum import Enum, auto

from tests.integration.saboteur import hum
from tests.recorder import WEBM

MEETING = "/api/meetings/{meeting_id}"
CHUNK = hum(1)[0]
SPY = "{spy}"  # In a body, the id of a person who should not get in.


class Needs(Enum):
    NOTHING = auto()
    A_SECRET = auto()
    SIGNING_IN = auto()
    ADMINISTRATOR = auto()
    VIEWER = auto()
    EDITOR = auto()
    OWNER = auto()


class Stage(Enum):
    NEW = auto()
    RECORDING = auto()
    ENDED = auto()
    IN_REVIEW = auto()


@dataclass(frozen=True)
class Call:
    needs: Needs
    body: dict | bytes | None = None
    query: dict = field(default_factory=dict)
    stage: Stage = Stage.IN_REVIEW


NOTHING, A_SECRET, SIGNING_IN, ADMINISTRATOR, VIEWER, EDITOR, OWNER = Needs
ITEM = {"section": "decisions", "text": "Changed", "evidence": ["line-1"]}

ROUTES = {
    "GET /healthz": Call(NOTHING),
    "GET /readyz": Call(NOTHING),
    "GET /api/sign-in": Call(NOTHING),
    "GET /api/sign-in/oidc": Call(A_SECRET),
    "GET /api/sign-in/oidc/callback": Call(A_SECRET, query={"state": "guess", "code": "guess"}),
    "POST /api/sign-in": Call(A_SECRET, {"token": "guess"}),
    "POST /api/sign-in/preview": Call(A_SECRET, {"token": "guess"}),
    "POST /api/pyannoteai/webhook": Call(A_SECRET, {"jobId": "guess", "status": "succeeded"}),
    "GET /api/pyannoteai/audio.ogg": Call(A_SECRET, query={"ticket": "guess"}),
    "POST /api/sign-out": Call(SIGNING_IN, {"everywhere": True}),
    "GET /api/me": Call(SIGNING_IN),
    "GET /api/me/tokens": Call(SIGNING_IN),
    "POST /api/me/tokens": Call(SIGNING_IN, {"name": "Script"}),
    "DELETE /api/me/tokens/{token_id}": Call(SIGNING_IN),
    "GET /api/outside": Call(SIGNING_IN),
    "GET /api/people": Call(SIGNING_IN),
    "GET /api/meetings": Call(SIGNING_IN),
    "POST /api/meetings": Call(SIGNING_IN, {"title": "Mine"}),
    "GET /api/search": Call(SIGNING_IN, query={"q": "checkout"}),
    "GET /metrics": Call(ADMINISTRATOR),
    "GET /api/vocabulary": Call(ADMINISTRATOR),
    "PATCH /api/vocabulary": Call(ADMINISTRATOR, {"terms": ["Changed"]}),
    "POST /api/people": Call(ADMINISTRATOR, {"name": "Guest"}),
    "PATCH /api/people/{person_id}": Call(ADMINISTRATOR, {"name": "Changed"}),
    "POST /api/people/{person_id}/link": Call(ADMINISTRATOR),
    "DELETE /api/people/{person_id}": Call(ADMINISTRATOR),
    "POST /api/people/{person_id}/restore": Call(ADMINISTRATOR),
    "POST /api/people/{person_id}/hand-over": Call(ADMINISTRATOR, {"to": SPY}),
    f"GET {MEETING}": Call(VIEWER),
    f"GET {MEETING}/export": Call(VIEWER),
    f"GET {MEETING}/audio": Call(VIEWER),
    f"GET {MEETING}/speakers": Call(VIEWER),
    f"GET {MEETING}/minutes": Call(VIEWER),
    f"GET {MEETING}/vocabulary": Call(VIEWER),
    f"GET {MEETING}/participants": Call(VIEWER),
    f"POST {MEETING}/tickets": Call(VIEWER),
    f"POST {MEETING}/runs": Call(EDITOR, {"mime_type": WEBM}, stage=Stage.NEW),
    f"PUT {MEETING}/upload": Call(EDITOR, CHUNK, stage=Stage.NEW),
    f"PUT {MEETING}/runs/{{run}}/chunks/{{seq}}": Call(EDITOR, CHUNK, stage=Stage.RECORDING),
    f"POST {MEETING}/runs/{{run}}/close": Call(EDITOR, {"last_seq": 0}, stage=Stage.RECORDING),
    f"POST {MEETING}/end": Call(EDITOR, {"last_seq": 0}, stage=Stage.RECORDING),
    f"PATCH {MEETING}": Call(EDITOR, {"title": "Changed"}),
    f"PATCH {MEETING}/vocabulary": Call(EDITOR, {"terms": ["Changed"]}),
    f"POST {MEETING}/speakers": Call(EDITOR, {"name": "Changed"}),
    f"POST {MEETING}/speakers/confirm": Call(EDITOR),
    f"PATCH {MEETING}/speakers/{{speaker_id}}": Call(EDITOR, {"name": "Changed"}),
    f"POST {MEETING}/speakers/{{speaker_id}}/merge": Call(EDITOR, {"into": "SPEAKER_01"}),
    f"PATCH {MEETING}/segments/{{segment_id}}": Call(EDITOR, {"text": "Changed"}),
    f"POST {MEETING}/replace": Call(EDITOR, {"find": "checkout", "replacement": "Changed"}),
    f"POST {MEETING}/minutes/regenerate": Call(EDITOR, {"discard_edits": True}),
    f"POST {MEETING}/minutes/items": Call(EDITOR, ITEM),
    f"PATCH {MEETING}/minutes/items/{{item_id}}": Call(EDITOR, {"text": "Changed"}),
    f"DELETE {MEETING}/minutes/items/{{item_id}}": Call(EDITOR),
    f"POST {MEETING}/confirm": Call(EDITOR),
    f"POST {MEETING}/participants": Call(OWNER, {"person": SPY, "role": "editor"}),
    f"DELETE {MEETING}/participants/{{person_id}}": Call(OWNER),
    f"DELETE {MEETING}/audio": Call(OWNER, stage=Stage.ENDED),
    f"DELETE {MEETING}": Call(OWNER),
}

SOCKETS = {"watch": VIEWER, "runs/{run}/socket": EDITOR}

# Served to anyone and left out of the OpenAPI document: files, and the schemas of Kafka's messages.
UNDOCUMENTED = {
    *("/", "/join", "/account", "/people", "/search", "/vocabulary", "/meetings/{meeting_id}"),
    *("/static/{version}", "/schema-registry", "/openapi.json"),
    *("/docs", "/docs/oauth2-redirect", "/static-offline-docs"),
}
