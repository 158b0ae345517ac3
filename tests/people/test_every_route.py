"""Every route and socket is tried by everyone who should be refused, and by one who should not."""

from contextlib import suppress
from types import SimpleNamespace

import pytest
from fastapi.routing import iter_route_contexts
from websockets.exceptions import InvalidStatus

from lastword.gateway.server import create_app
from lastword.storage import services
from tests.api import Meeting
from tests.browser.seeding import connect, seed
from tests.people import routes
from tests.people.routes import MEETING, ROUTES, SOCKETS, SPY, Needs, Stage
from tests.people.team import Browser, bearing, invite, link_for, open_socket, share, ticket_for

TITLE = "Confidential"
TELLING = (TITLE, "checkout", "Engineering", "receipt")
KEPT = {"audio_deleted_at_ms": None, "audio_is_kept": True, "audio_kept_until_ms": 10**13}
ROLES = {Needs.VIEWER: "viewer", Needs.EDITOR: "editor", Needs.OWNER: "owner"}


def needing(*needs):
    return pytest.mark.parametrize("route", [it for it in ROUTES if ROUTES[it].needs in needs])


@pytest.fixture(scope="module")
def cast(stack):
    people = {name: invite(stack, name) for name in (*ROLES.values(), "another user")}
    return people | {f"{name}'s token": it.make_token()[1] for name, it in people.items()}


@pytest.fixture(scope="module")
def strangers(stack, cast):
    """Nobody, and those who once had a way in."""
    token_id, revoked = cast["owner"].make_token()
    cast["owner"].delete(f"/api/me/tokens/{token_id}").raise_for_status()
    signed_out = Browser(stack)
    signed_out.follow(cast["owner"].post(f"/api/people/{cast['owner'].id}/link").json())
    old_cookie = Browser(stack, cookies=dict(signed_out.cookies))
    signed_out.post("/api/sign-out").raise_for_status()
    return {
        "a stranger": Browser(stack),
        "a wrong token": bearing(stack, "guess"),
        "a revoked token": revoked,
        "an old cookie": old_cookie,
        "Prometheus": bearing(stack, stack.settings.metrics_token.get_secret_value()),
    }


class Scene:
    """A meeting in which the route's call would work, shared with a viewer and an editor."""

    def __init__(self, stack, cast, route, stage):
        self.stack, self.route, self.spy = stack, route, cast["another user"].id
        self.meeting = meeting = self._meeting(cast["owner"], stage)
        bystander = link_for(stack, "Bystander")["person"]
        for person, role in ((cast["viewer"], "viewer"), (cast["editor"], "editor")):
            share(meeting, person, role)
        share(meeting, SimpleNamespace(**bystander), "viewer")
        if route.endswith(("/restore", "/hand-over")):
            stack.api.delete(f"/api/people/{bystander['id']}").raise_for_status()
        minutes = meeting.do("GET", "/minutes")
        self.names = {
            "meeting_id": meeting.id,
            "run": 0,
            "seq": 0,
            "speaker_id": "SPEAKER_00",
            "segment_id": "line-1",
            "item_id": minutes and minutes["summary"][0]["id"],
            "person_id": bystander["id"],
            "token_id": cast["owner"].get("/api/me/tokens").json()["tokens"][0]["id"],
        }

    def _meeting(self, owner, stage):
        if stage is Stage.IN_REVIEW:
            meeting_id = seed(self.stack, TITLE, **KEPT)
            with connect(self.stack) as db:
                query = "UPDATE meetings SET owner = %s, keep_audio_s = 60 WHERE id = %s"
                db.execute(query, [owner.id, meeting_id])
            return Meeting(owner, meeting_id)
        meeting = owner.create(title=TITLE)
        if stage is not Stage.NEW:
            meeting.open_run()
        if stage is Stage.ENDED:
            meeting.do("POST", "/end")
        return meeting

    def call(self, client, **options):
        (method, path), call = self.route.split(), ROUTES[self.route]
        if isinstance(call.body, dict):
            options["json"] = {k: self.spy if v == SPY else v for k, v in call.body.items()}
        else:
            options["content"] = call.body
        return client.request(method, path.format(**self.names), params=call.query, **options)

    def everything_stored(self):
        with connect(self.stack) as db:
            tables = db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
            rows = {
                table: db.execute(
                    f"SELECT array_agg(to_jsonb(it) - 'used_at' ORDER BY it::text) FROM {table} it"
                ).fetchone()
                for (table,) in tables.fetchall()
            }
        return rows, set(self.stack.settings.audio_dir.rglob("*"))

    def assert_refused(self, callers, **options):
        """`callers` has, for each status, those who must get it."""
        before = self.everything_stored()
        for status, named in callers.items():
            for name, client in named.items():
                answer = self.call(client, **options)
                assert answer.status_code == status, name
                assert set(answer.json()) == {"detail"}, name
                self.assert_tells_nothing(answer)
        assert self.everything_stored() == before

    def assert_tells_nothing(self, answer):
        told = answer.text + str(answer.headers)
        assert [word for word in (*TELLING, self.meeting.id) if word in told] == []


@pytest.fixture
def scene(stack, cast, route):
    scene = Scene(stack, cast, route, ROUTES[route].stage)
    yield scene
    scene.meeting.call("DELETE")


def pick(cast, *names):
    return {name: cast[name] for each in names for name in (each, f"{each}'s token")}


def test_every_documented_route_is_classified(stack):
    paths = stack.api.get("/openapi.json").json()["paths"]
    assert {f"{method.upper()} {path}" for path in paths for method in paths[path]} == set(ROUTES)
    for route, call in ROUTES.items():
        assert ("{meeting_id}" in route) == (call.needs in ROLES), route


def test_nothing_is_served_that_is_not_classified(stack):
    with services.connect(stack.settings, connections=1) as connected:
        app = create_app(connected, stack.address.token)
    undocumented = {
        it.path or it.starlette_route.path
        for it in iter_route_contexts(app.routes)
        if not getattr(it, "include_in_schema", False)
    }
    assert undocumented == routes.UNDOCUMENTED | {f"{MEETING}/{name}" for name in SOCKETS}


@needing(*ROLES)
def test_a_meetings_route_refuses_all_but_its_role(stack, cast, strangers, scene, route):
    roles = list(ROLES.values())
    needed = ROLES[ROUTES[route].needs]
    scene.assert_refused(
        {
            401: strangers,
            404: pick(cast, "another user") | {"the administrator": stack.api},
            403: pick(cast, *roles[: roles.index(needed)]),
        }
    )
    scene.assert_refused({403: {"another site": cast["owner"]}}, headers={"Origin": "null"})

    answer = scene.call(cast[needed])
    assert answer.is_success, answer.text
    assert answer.headers["cross-origin-resource-policy"] == "same-origin"


@needing(Needs.ADMINISTRATOR)
def test_the_administrators_route_refuses_everyone_else(stack, cast, strangers, scene):
    refused, admitted = dict(strangers), [stack.api]
    if scene.route == "GET /metrics":
        admitted.append(refused.pop("Prometheus"))
    scene.assert_refused({401: refused, 403: cast})

    for answer in map(scene.call, admitted):
        assert answer.is_success, answer.text
        scene.assert_tells_nothing(answer)


@needing(Needs.SIGNING_IN)
def test_a_route_for_anyone_signed_in_gives_nothing_of_anothers(stack, cast, strangers, scene):
    scene.assert_refused({401: strangers})
    before = scene.meeting.export(), cast["owner"].get("/api/me/tokens").json()

    answer = scene.call(invite(stack, "Newcomer"))

    assert answer.is_success or (answer.status_code, "{token_id}" in scene.route) == (404, True)
    scene.assert_tells_nothing(answer)
    assert (scene.meeting.export(), cast["owner"].get("/api/me/tokens").json()) == before


@needing(Needs.NOTHING, Needs.A_SECRET)
def test_an_open_route_gives_and_changes_nothing(stack, cast, scene, route):
    before = scene.everything_stored()
    for client in (Browser(stack), cast["another user"]):
        answer = scene.call(client)
        scene.assert_tells_nothing(answer)
        assert "set-cookie" not in answer.headers
        if ROUTES[route].needs is Needs.A_SECRET:
            assert answer.status_code in (401, 404) or "?problem=" in answer.headers["location"]
    assert scene.everything_stored() == before


@pytest.mark.parametrize("route", ["GET /api/meetings"])
def test_the_page_holds_nothing_of_a_meeting(stack, scene):
    for path in routes.UNDOCUMENTED:
        scene.assert_tells_nothing(Browser(stack).get(path.format(version=0, **scene.names)))


@pytest.mark.parametrize("socket", SOCKETS)
def test_a_socket_refuses_all_but_its_role(stack, cast, socket):
    meeting = Scene(stack, cast, socket, Stage.RECORDING).meeting
    tickets = {role: ticket_for(cast[role].at(meeting)) for role in ROLES.values()}
    tickets["a stranger"] = "guess"
    tickets["another user"] = ticket_for(cast["another user"].create())
    tickets["another site"] = ticket_for(meeting)

    let_in = []
    for name, ticket in tickets.items():
        origin = "http://127.0.0.1:1" if name == "another site" else stack.address.url
        with (
            suppress(InvalidStatus),
            open_socket(stack, meeting, socket.format(run=0), ticket, origin=origin),
        ):
            let_in.append(name)

    roles = list(ROLES.values())
    assert let_in == roles[roles.index(ROLES[SOCKETS[socket]]) :]
