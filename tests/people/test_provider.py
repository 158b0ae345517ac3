"""Signing in through a real provider, with the gateway behind a stand-in for an HTTPS proxy."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode

import pytest
from oauthlib.oauth2 import AuthorizationCodeGrant
from websockets.exceptions import InvalidStatus

from tests.people.provider import CLIENT_ID, CLIENT_SECRET, running
from tests.people.team import PUBLIC_URL, Browser, link_for, open_socket

MEMBER = {"name": "Member", "email": "member@example.com", "email_verified": True}


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    callback = f"{PUBLIC_URL}/api/sign-in/oidc/callback"
    with running(tmp_path_factory.mktemp("provider"), callback) as provider:
        yield provider


@pytest.fixture(scope="module")
def stack(install, provider):
    with install(
        ["gateway"],
        public_url=PUBLIC_URL,
        oidc_issuer=provider.issuer,
        oidc_client_id=CLIENT_ID,
        oidc_client_secret=CLIENT_SECRET,
        oidc_allow="@example.com, groups=minutes",
        oidc_name="Example",
    ) as stack:
        stack.wait_until_listening()
        yield stack


@pytest.fixture
def browser(stack):
    return Browser(stack)


def begin(browser, then="/"):
    return browser.get("/api/sign-in/oidc", params={"next": then}).next_request.url


def sign_in(browser, provider, user, then="/"):
    """Where the browser ends up."""
    return browser.get(provider.log_in(browser, begin(browser, then), user)).headers["location"]


def gateways_log(stack):
    return (stack.settings.data_dir / "logs" / "gateway.log").read_text()


def test_a_member_signs_in_and_lands_where_they_were_going(stack, provider, browser):
    assert browser.get("/api/sign-in").json() == {"provider": "Example"}
    callback = provider.log_in(browser, begin(browser, "/meetings/a-1"), provider.add(**MEMBER))

    answer = browser.get(callback)

    assert answer.headers["location"] == "/meetings/a-1"
    me = browser.get("/api/me").json()
    assert (me["name"], me["email"]) == ("Member", "member@example.com")
    assert browser.get("/metrics").status_code == 403
    assert stack.api.post(f"/api/people/{me['id']}/link").status_code == 409
    for cookie in answer.headers.get_list("set-cookie"):
        assert cookie.startswith("__Host-")
        assert {"HttpOnly", "Secure", "SameSite=lax", "Path=/"} <= set(cookie.split("; "))
    assert callback.params["code"] not in gateways_log(stack)


@pytest.mark.parametrize("only_in_userinfo", [False, True])
@pytest.mark.parametrize(
    ("claims", "email"),
    [
        (MEMBER, "member@example.com"),
        (MEMBER | {"email_verified": False, "groups": ["minutes"]}, None),
    ],
)
def test_an_address_is_shown_only_if_verified(
    provider, browser, monkeypatch, claims, email, only_in_userinfo
):
    monkeypatch.setattr(provider, "only_in_userinfo", only_in_userinfo)
    sign_in(browser, provider, provider.add(**claims))
    assert browser.get("/api/me").json()["email"] == email


@pytest.mark.parametrize("claims", [{"email": "member@example.org"}, {"email_verified": False}])
def test_whoever_is_not_allowed_gets_no_account(stack, provider, browser, claims):
    before = stack.api.get("/api/people").json()
    assert sign_in(browser, provider, provider.add(**MEMBER | claims)) == "/?problem=not_admitted"
    assert not browser.is_signed_in
    assert stack.api.get("/api/people").json() == before


def test_an_account_follows_its_subject_and_not_its_address(provider, browser):
    first, second = provider.add(**MEMBER), provider.add(**MEMBER)
    sign_in(browser, provider, first)
    meeting = browser.create()

    sign_in(browser, provider, second)
    assert meeting.call("GET").status_code == 404

    provider.claims[first] |= {"name": "Renamed", "email": "renamed@example.com"}
    sign_in(browser, provider, first)
    assert meeting.get()["owner"]["name"] == "Renamed"


def test_the_provider_cannot_let_a_removed_person_back_in(stack, provider, browser):
    sign_in(browser, provider, user := provider.add(**MEMBER))
    stack.api.delete(f"/api/people/{browser.id}").raise_for_status()
    assert sign_in(browser, provider, user) == "/?problem=not_admitted"
    assert not browser.is_signed_in


def test_a_code_works_only_in_the_attempt_that_asked_for_it(stack, provider, browser):
    callback = provider.log_in(browser, begin(browser), provider.add(**MEMBER))
    other = Browser(stack)
    assert other.get(callback).headers["location"] == "/?problem=expired"
    its_own_state = begin(other).params["state"]
    assert other.get(callback).headers["location"] == "/?problem=expired"
    answer = other.get(callback.copy_set_param("state", its_own_state))
    assert answer.headers["location"] == "/?problem=provider_failed"  # PKCE's verifier is wrong.
    assert not other.is_signed_in


@pytest.mark.parametrize("knows_the_nonce", [False, True])
def test_the_nonce_does_that_too_where_the_provider_ignores_pkce(
    stack, provider, browser, monkeypatch, knows_the_nonce
):
    monkeypatch.setattr(AuthorizationCodeGrant, "validate_code_challenge", lambda *_: True)
    asked = begin(browser)
    callback = provider.log_in(browser, asked, provider.add(**MEMBER))
    other = Browser(stack)
    state = begin(other).params["state"]
    (cookie,) = other.cookies.jar
    attempt = json.loads(urlsafe_b64decode(cookie.value))
    attempt["nonce"] = asked.params["nonce"] if knows_the_nonce else ""
    cookie.value = urlsafe_b64encode(json.dumps(attempt).encode()).decode()

    answer = other.get(callback.copy_set_param("state", state))

    assert answer.headers["location"] == "/?problem=provider_failed"
    assert not other.is_signed_in


def test_a_fault_that_the_provider_sends_back_is_logged_and_is_no_refusal(stack, provider, browser):
    faulty = begin(browser).copy_set_param("scope", "openid unknown")
    callback = provider.log_in(browser, faulty, provider.add(**MEMBER))

    assert browser.get(callback).headers["location"] == "/?problem=provider_failed"
    assert "invalid_scope" in gateways_log(stack)
    refusal = callback.copy_set_param("error", "access_denied")
    assert browser.get(refusal).headers["location"] == "/?problem=not_admitted"


def test_a_blank_name_gives_way_to_the_address(provider, browser):
    sign_in(browser, provider, provider.add(**MEMBER | {"name": " "}))
    assert browser.get("/api/me").json()["name"] == "member@example.com"


@pytest.mark.parametrize(
    "wrong",
    [
        {"nonce": "another"},
        {"aud": "another", "azp": CLIENT_ID},
        {"iss": "https://another.test"},
        {"exp": 1},
        {"sub": "not the one in userinfo"},
    ],
    ids=lambda wrong: next(iter(wrong)),
)
def test_a_signed_id_token_with_a_wrong_claim_is_refused(provider, browser, monkeypatch, wrong):
    monkeypatch.setattr(provider, "tampering", wrong)
    assert sign_in(browser, provider, provider.add(**MEMBER)) == "/?problem=provider_failed"
    assert not browser.is_signed_in


@pytest.mark.parametrize("then", ["//another.test", "https://another.test", "/\\another.test"])
def test_signing_in_leads_only_to_our_own_screens(browser, then):
    assert browser.get("/api/sign-in/oidc", params={"next": then}).status_code == 422


def test_behind_a_proxy_only_the_public_origin_is_ours(stack, browser):
    link = link_for(stack, "Guest")
    assert link["url"].startswith(f"{PUBLIC_URL}/join#")
    browser.headers["Origin"] = PUBLIC_URL
    browser.follow(link)
    meeting = browser.create()
    with open_socket(stack, meeting, "watch", origin=PUBLIC_URL) as socket:
        assert "changed" in socket.recv(20)

    for origin in (PUBLIC_URL.replace("https", "http"), f"{PUBLIC_URL}:8443", stack.address.url):
        assert browser.get(meeting.path, headers={"Origin": origin}).status_code == 403
        with pytest.raises(InvalidStatus), open_socket(stack, meeting, "watch", origin=origin):
            pass
