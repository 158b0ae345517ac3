"""Links, sessions, tokens, sharing and removal, on a real gateway."""

import json
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient
from pydantic import SecretStr
from websockets.exceptions import ConnectionClosed, InvalidStatus

from lastword.gateway import tickets
from lastword.gateway.server import create_app, serve
from lastword.storage import services
from lastword.storage.database import Connection
from tests.api import Meeting
from tests.browser.seeding import connect, seed
from tests.people.routes import CHUNK
from tests.people.team import (
    PUBLIC_URL,
    Browser,
    bearing,
    invite,
    link_for,
    open_socket,
    secret_of,
    share,
    ticket_for,
)

RECORDING = "runs/0/socket"


@pytest.fixture
def owner(stack):
    return invite(stack, "Owner")


@pytest.fixture
def guest(stack):
    return invite(stack, "Guest")


@pytest.fixture
def meeting(owner):
    meeting = owner.create()
    meeting.open_run()
    return meeting


def expire(stack, person_id):
    with connect(stack) as db:
        db.execute("UPDATE credentials SET expires_at = now() WHERE person = %s", [person_id])


def transcribed(stack, owner, **fields):
    meeting_id = seed(stack, **fields)
    with connect(stack) as db:
        db.execute("UPDATE meetings SET owner = %s WHERE id = %s", [owner.id, meeting_id])
    return Meeting(owner, meeting_id)


def listed(person):
    meetings = person.get("/api/meetings").json()["meetings"]
    return [(it["id"], it["role"], it["owner"]["name"]) for it in meetings]


def close_code(socket):
    try:
        while True:
            socket.recv(timeout=20)
    except ConnectionClosed as closed:
        return closed.rcvd.code


def takes_a_chunk(socket):
    socket.send(struct.pack(">II", 0, 1000) + CHUNK)
    return json.loads(socket.recv(timeout=20))["type"] == "ack"


def test_a_link_lets_in_one_browser_however_many_try_at_once(stack):
    link = link_for(stack, "Guest")
    assert link["url"].startswith(f"{stack.address.url}/join#")
    preview = Browser(stack).post("/api/sign-in/preview", json={"token": secret_of(link)})
    assert preview.json()["name"] == "Guest"

    browsers = [Browser(stack) for _ in range(4)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda browser: browser.follow(link), browsers))

    assert [it.id for it in browsers if it.is_signed_in] == [link["person"]["id"]]


def test_links_sessions_and_tokens_expire(stack, guest):
    _, token = guest.make_token()
    link = guest.post(f"/api/people/{guest.id}/link").json()
    expire(stack, guest.id)
    assert not guest.is_signed_in
    assert not token.is_signed_in
    assert guest.follow(link).status_code == 401


def test_someone_who_lost_their_cookie_gets_their_meetings_back(stack, owner, meeting):
    mislaid, link = (stack.api.post(f"/api/people/{owner.id}/link").json() for _ in range(2))
    browser = Browser(stack)
    assert browser.follow(mislaid).status_code == 401
    browser.follow(link)
    assert listed(browser) == [(meeting.id, "owner", "Owner")]


def test_a_secret_is_good_only_as_what_it_is_and_is_kept_nowhere(stack, guest):
    (cookie_name, session), link = *guest.cookies.items(), secret_of(link_for(stack, "Other"))
    token = guest.post("/api/me/tokens", json={"name": "Script"}).json()["token"]
    for secret in (session, link):
        assert not bearing(stack, secret).is_signed_in
    for secret in (token, link, stack.address.token):
        assert not Browser(stack, cookies={cookie_name: secret}).is_signed_in
    for secret in (session, token):
        assert Browser(stack).post("/api/sign-in", json={"token": secret}).status_code == 401
    for secret in (session, token, link):
        assert Browser(stack).get("/", params={"token": secret}).status_code == 401

    with connect(stack) as db:
        (stored,) = db.execute("SELECT string_agg(it::text, '') FROM credentials it").fetchone()
    kept = stored + (stack.settings.data_dir / "logs" / "gateway.log").read_text()
    kept += guest.get("/api/me/tokens").text
    for secret in (session, token, link, stack.address.token):
        assert secret not in kept
        assert secret.encode().hex() not in kept


def test_a_token_acts_as_its_maker_but_cannot_make_another_way_in(stack, owner, meeting):
    _, token = owner.make_token()
    assert owner.get("/api/me/tokens").json()["tokens"][0]["used_at"] is None
    assert token.at(meeting).get()["role"] == "owner"
    assert owner.get("/api/me/tokens").json()["tokens"][0]["used_at"]

    _, administrators = bearing(stack, stack.address.token).make_token()
    assert administrators.get("/metrics").status_code == 200
    for client, path in [
        (token, "/api/me/tokens"),
        (token, f"/api/people/{owner.id}/link"),
        (administrators, f"/api/people/{owner.id}/link"),
        (administrators, "/api/people"),
        (administrators, f"/api/people/{owner.id}/restore"),
        (administrators, f"/api/people/{owner.id}/hand-over"),
    ]:
        assert client.post(path, json={"name": "Another"}).status_code == 403


def test_signing_out_ends_this_session_or_all_of_them(stack, guest):
    second, third = Browser(stack), Browser(stack)
    for browser in (second, third):
        browser.follow(guest.post(f"/api/people/{guest.id}/link").json())
    _, token = guest.make_token()

    guest.post("/api/sign-out")
    assert not guest.cookies
    assert second.is_signed_in

    second.post("/api/sign-out", json={"everywhere": True})
    assert [it.is_signed_in for it in (second, third, token)] == [False, False, True]


@pytest.mark.parametrize("reached", [{"public_url": PUBLIC_URL}, {"host": "0.0.0.0"}])
def test_a_gateway_that_others_can_reach_does_not_start_with_a_short_token(stack, reached):
    with pytest.raises(SystemExit, match="LASTWORD_TOKEN"):
        serve(stack.settings.model_copy(update=reached | {"token": SecretStr("changeme")}))


def test_changing_the_installations_token_ends_only_the_administrators_ways_in(stack, guest):
    administrator = Browser(stack)
    administrator.get("/", params={"token": stack.address.token})
    clients = [administrator, administrator.make_token()[1], guest, guest.make_token()[1]]
    with services.connect(stack.settings, connections=1) as connected:
        changed = TestClient(create_app(connected, "changed"), stack.address.url)
        sent = [dict(client.build_request("GET", "/").headers) for client in clients]
        answers = [changed.get("/api/me", headers=headers) for headers in sent]
    assert [answer.status_code for answer in answers] == [401, 401, 200, 200]


@pytest.mark.parametrize(
    ("method", "headers", "status"),
    [
        ("POST", {"Sec-Fetch-Site": "same-origin"}, 200),
        ("POST", {"Origin": "http://127.0.0.1:1"}, 403),
        ("GET", {"Origin": "http://127.0.0.1:1"}, 403),
        ("GET", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "audio"}, 403),
        ("GET", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ("POST", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 403),
        ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
    ],
)
def test_another_site_can_link_here_and_do_no_more_with_the_cookie(guest, method, headers, status):
    assert guest.request(method, "/api/meetings", json={}, headers=headers).status_code == status


def test_another_site_cannot_sign_a_visitor_in(stack):
    visitor = Browser(stack, headers={"Origin": "http://127.0.0.1:1"})
    assert visitor.follow(link_for(stack, "Other")).status_code == 403
    assert not visitor.cookies


def test_a_shared_meeting_is_listed_and_found_until_its_participant_leaves(stack, owner, guest):
    shared, own = transcribed(stack, owner), guest.create()

    def found():
        hits = guest.get("/api/search", params={"q": "checkout"}).json()["hits"]
        return [hit["meeting_id"] for hit in hits]

    for role in ("editor", "viewer"):
        share(shared, guest, role)
        assert listed(guest) == [(own.id, "owner", "Guest"), (shared.id, role, "Owner")]
        assert guest.at(shared).get()["role"] == role
    assert found() == [shared.id]
    participants = guest.at(shared).do("GET", "/participants")["participants"]
    assert [(it["person"]["name"], it["role"]) for it in participants] == [
        ("Owner", "owner"),
        ("Guest", "viewer"),
    ]

    guest.at(shared).do("DELETE", f"/participants/{guest.id}")
    assert (listed(guest), found()) == ([(own.id, "owner", "Guest")], [])


def test_anothers_minutes_cannot_be_reached_through_a_meeting_of_ones_own(stack, owner, guest):
    theirs, own = transcribed(stack, owner), transcribed(stack, guest)
    before = theirs.do("GET", "/minutes")
    path = f"/minutes/items/{before['summary'][0]['id']}"  # These are numbered across meetings.

    assert own.call("PATCH", path, text="Changed").status_code == 404
    assert own.call("DELETE", path).status_code == 404
    assert theirs.do("GET", "/minutes") == before


def test_a_meeting_keeps_its_one_owner(owner, guest, meeting):
    def sharing(person, role):
        return meeting.call("POST", "/participants", person=person, role=role).status_code

    assert sharing(owner.id, "viewer") == 409
    assert sharing(guest.id, "owner") == 422
    assert sharing("nobody", "viewer") == 404
    assert meeting.call("DELETE", f"/participants/{owner.id}").status_code == 409


def test_names_are_suggested_only_from_ones_own_meetings(stack, owner, guest):
    shared = transcribed(stack, owner, names=("Design", "Sales", "Support"))
    transcribed(stack, owner, names=("Legal", "Payroll", "Doctor"))
    transcribed(stack, guest, names=("Tenor", "Alto", "Bass"))
    share(shared, guest, "editor")

    def suggested(person):
        return set(person.at(shared).do("GET", "/speakers")["known_names"])

    assert suggested(guest) == {"Tenor", "Alto", "Bass"}
    assert suggested(owner) == {"Design", "Sales", "Support", "Legal", "Payroll", "Doctor"}


def test_a_removed_persons_meetings_stay_private_until_handed_over(stack, owner, guest, meeting):
    path, (_, token) = f"/api/people/{owner.id}", owner.make_token()
    link, guests = owner.post(f"{path}/link").json(), guest.create()
    share(meeting, guest, "viewer")
    share(guests, owner, "editor")
    assert stack.api.post(f"{path}/hand-over", json={"to": "local"}).status_code == 409

    stack.api.delete(path).raise_for_status()

    assert not owner.is_signed_in
    assert not token.is_signed_in
    assert owner.follow(link).status_code == 401
    assert stack.api.post(f"{path}/link").status_code == 409
    assert link["person"]["id"] not in guest.get("/api/people").text
    assert len(guests.do("GET", "/participants")["participants"]) == 1
    assert stack.api.get(meeting.path).status_code == 404
    assert guest.at(meeting).get()["owner"]["removed"]

    stack.api.post(f"{path}/hand-over", json={"to": guest.id}).raise_for_status()
    assert listed(guest) == [(guests.id, "owner", "Guest"), (meeting.id, "owner", "Guest")]

    stack.api.post(f"{path}/restore").raise_for_status()
    owner.follow(stack.api.post(f"{path}/link").json())
    assert listed(owner) == []


def test_the_administrator_cannot_be_removed_and_nobody_is_nameless(stack):
    assert stack.api.delete("/api/people/local").status_code == 409
    assert stack.api.post("/api/people", json={"name": " \n"}).status_code == 422


@pytest.mark.parametrize("how", ["unshared", "token revoked", "signed out", "removed"])
def test_whoever_loses_their_way_in_loses_their_sockets_and_tickets(stack, guest, meeting, how):
    share(meeting, guest, "editor")
    token_id, token = guest.make_token()
    theirs = (token if how == "token revoked" else guest).at(meeting)
    unspent = ticket_for(theirs)
    with ExitStack() as held:
        watching, recording, owners = (
            held.enter_context(open_socket(stack, *each))
            for each in ((theirs, "watch"), (theirs, RECORDING), (meeting, RECORDING))
        )
        assert takes_a_chunk(recording)

        client, method, path = {
            "unshared": (meeting.api, "DELETE", f"{meeting.path}/participants/{guest.id}"),
            "token revoked": (guest, "DELETE", f"/api/me/tokens/{token_id}"),
            "signed out": (guest, "POST", "/api/sign-out"),
            "removed": (stack.api, "DELETE", f"/api/people/{guest.id}"),
        }[how]
        client.request(method, path).raise_for_status()

        assert (close_code(watching), close_code(recording)) == (1008, 1008)
        assert takes_a_chunk(owners)
    with pytest.raises(InvalidStatus, match="403"), open_socket(stack, meeting, "watch", unspent):
        pass


def test_an_editor_made_a_viewer_stops_recording_and_goes_on_watching(stack, guest, meeting):
    share(meeting, guest, "editor")
    with (
        open_socket(stack, guest.at(meeting), "watch") as watching,
        open_socket(stack, guest.at(meeting), RECORDING) as recording,
    ):
        assert takes_a_chunk(recording)
        share(meeting, guest, "viewer")
        assert close_code(recording) == 1008
        assert watching.ping().wait(20)


def test_a_socket_does_not_outlast_its_session(stack, owner, meeting, monkeypatch):
    monkeypatch.setattr(tickets, "RECHECK_S", 0.05)
    protocols = ["lastword", f"ticket.{ticket_for(meeting)}"]
    with services.connect(stack.settings, connections=2) as connected:
        gateway = TestClient(create_app(connected, stack.address.token))
        with gateway.websocket_connect(f"{meeting.path}/watch", protocols) as socket:
            assert socket.receive_json() == {"type": "changed"}
            expire(stack, owner.id)
            assert socket.receive()["code"] == 1008


def test_knowing_a_caller_and_their_role_costs_one_query(stack, guest, meeting, monkeypatch):
    share(meeting, guest, "viewer")
    queries, execute = [], Connection.execute
    monkeypatch.setattr(Connection, "execute", lambda *it: queries.append(it[1]) or execute(*it))
    with services.connect(stack.settings, connections=1) as connected:
        gateway = TestClient(create_app(connected, stack.address.token), stack.address.url)
        gateway.cookies.update(dict(guest.cookies))
        assert gateway.put(f"{meeting.path}/runs/0/chunks/0", content=CHUNK).status_code == 403
    assert len([query for query in queries if query]) == 1  # The pool's check is an empty one.
