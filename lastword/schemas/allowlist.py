"""Whom to admit, of all those that an OpenID Connect provider can vouch for."""

import re
from collections.abc import Mapping

ANYONE = "anyone"
GOOGLE = ("https://accounts.google.com", "accounts.google.com")
# At many providers a user can set these to whatever they like.
SELF_CHOSEN = {
    *("email", "name", "given_name", "middle_name", "family_name", "nickname"),
    *("preferred_username", "upn", "unique_name", "phone_number", "profile", "website"),
}

Claims = Mapping[str, object]


def parse(text: str) -> list[str]:
    rules = [rule.strip() for rule in text.split(",")]
    for rule in rules:
        claim = rule.partition("=")[0]
        if claim in SELF_CHOSEN:
            raise ValueError(f"users can choose their own {claim}, so it cannot admit them")
        if not (re.fullmatch(r"[^\s=]+=.+|[^\s@=*]*@[^\s@=*]+", rule) or rule == ANYONE):
            raise ValueError(f"write name@example.com, @example.com, claim=value or {ANYONE}")
    return rules


def admits(rules: list[str], claims: Claims) -> bool:
    return any(_matches(rule, claims) for rule in rules)


def verified_email(claims: Claims) -> str | None:
    email, verified = claims.get("email"), claims.get("email_verified")
    # Amazon Cognito sends the word.
    return email if isinstance(email, str) and (verified is True or verified == "true") else None


def _matches(rule: str, claims: Claims) -> bool:
    if "=" in rule:
        claim, _, value = rule.partition("=")
        held = claims.get(claim)
        return value in (held if isinstance(held, list) else [held])
    if "@" in rule:
        # As bytes, since Unicode lowers other letters too, such as the kelvin sign, to ASCII's.
        name, at, domain = (verified_email(claims) or "").encode().lower().rpartition(b"@")
        # A private Google account keeps its verified address after its holder has left the domain.
        is_private = claims.get("iss") in GOOGLE and not claims.get("hd")
        wanted = rule.encode().lower()
        return bool(name) and wanted in (name + at + domain, None if is_private else at + domain)
    return rule == ANYONE
