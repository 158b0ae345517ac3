import pytest
from pydantic import ValidationError

from lastword.schemas import allowlist
from lastword.schemas.settings import Settings

GOOGLE = {"iss": "https://accounts.google.com"}
PROVIDER = {
    "public_url": "https://meet.example.com",
    "oidc_issuer": "https://id.example.com",
    "oidc_client_id": "lastword",
    "oidc_allow": "@example.com",
}


def verified(email):
    return {"email": email, "email_verified": True}


@pytest.mark.parametrize(
    ("rules", "claims", "admitted"),
    [
        ("@example.com", verified("One@Example.COM"), True),
        ("@example.com", {"email": "one@example.com", "email_verified": "true"}, True),
        ("@example.com", {"email": "one@example.com", "email_verified": "false"}, False),
        ("@example.com", {"email": "one@example.com"}, False),
        ("@example.com", verified("one@notexample.com"), False),
        ("@example.com", verified("one@sub.example.com"), False),
        ("@example.com", verified("one@example.com.test"), False),
        ("@example.com", verified('"one@example.com"@another.test'), False),
        ("@work.test", verified("one@wor\N{KELVIN SIGN}.test"), False),
        ("one@example.com, two@example.com", verified("two@example.com"), True),
        ("one@example.com", verified("someone@example.com"), False),
        ("groups=minute takers", {"groups": ["staff", "minute takers"]}, True),
        ("groups=staff", {"groups": "former staff"}, False),
        ("hd=example.com", {"hd": "example.com"}, True),
        ("hd=example.com", verified("one@example.com"), False),
        ("@example.com", verified("one@example.com") | GOOGLE, False),
        ("@example.com", verified("one@example.com") | GOOGLE | {"hd": "example.com"}, True),
        ("one@example.com", verified("one@example.com") | GOOGLE, True),
        ("anyone", {}, True),
    ],
)
def test_whom_a_rule_admits(rules, claims, admitted):
    assert allowlist.admits(allowlist.parse(rules), claims) is admitted


@pytest.mark.parametrize(
    ("wrong", "complaint"),
    [
        ({"oidc_allow": None}, "set LASTWORD_OIDC_ALLOW too"),
        ({"public_url": None}, "set LASTWORD_PUBLIC_URL too"),
        ({"oidc_client_id": None}, "set LASTWORD_OIDC_CLIENT_ID too"),
        ({"oidc_issuer": "http://id.example.com"}, "must use https"),
        ({"oidc_allow": "example.com"}, "write name@example.com"),
        ({"oidc_allow": "*@example.com"}, "write name@example.com"),
        ({"oidc_allow": "groups="}, "write name@example.com"),
        ({"oidc_allow": "email=one@example.com"}, "choose their own email"),
        ({"public_url": "https://example.com/lastword"}, "no path"),
    ],
)
def test_a_provider_is_set_up_whole_and_safely_or_not_at_all(wrong, complaint):
    Settings(**PROVIDER)
    with pytest.raises(ValidationError, match=complaint):
        Settings(**PROVIDER | wrong)


def test_the_public_url_is_spelt_as_browsers_spell_an_origin():
    assert Settings(public_url="HTTPS://Meet.Example.com:443/").public_url == PROVIDER["public_url"]
