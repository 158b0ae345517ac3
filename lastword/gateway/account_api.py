"""The caller, and their API tokens."""

from datetime import datetime, timedelta
from uuid import UUID

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from lastword.gateway import auth, seen
from lastword.gateway.access import Backend, InPerson, User
from lastword.gateway.models import Person
from lastword.gateway.requests import Name
from lastword.storage import people
from lastword.storage.credentials import Kind
from lastword.storage.errors import Conflict

MAX_TOKENS = 100

router = APIRouter(prefix="/api/me", tags=["people"])


class NewToken(BaseModel):
    name: Name = Field(description="What it is for.")
    days: int = Field(90, ge=1, le=3650, description="How long it lasts.")


class Token(BaseModel):
    id: UUID
    name: str
    created_at: datetime
    used_at: datetime | None = Field(description="To within an hour.")
    expires_at: datetime


class MadeToken(Token):
    token: str = Field(description="Shown this once.")


class TokenList(BaseModel):
    tokens: list[Token]


@router.get("")
def get_me(user: User, services: Backend) -> Person:
    with services.database.statements() as db:
        return seen.person(people.get(db, user))


@router.get("/tokens")
def list_tokens(user: User, request: Request, services: Backend) -> TokenList:
    with services.database.statements() as db:
        rows = auth.credentials(request).tokens_of(db, user)
    return TokenList(tokens=[Token(**vars(row)) for row in rows])


@router.post("/tokens")
def make_token(new: NewToken, user: InPerson, request: Request, services: Backend) -> MadeToken:
    """A bearer token that may do what you may, except make another way in."""
    credentials = auth.credentials(request)
    with services.database.transaction() as db:
        secret, row = credentials.issue(db, user, Kind.TOKEN, timedelta(days=new.days), new.name)
        if len(credentials.tokens_of(db, user)) > MAX_TOKENS:
            raise Conflict(f"You may have {MAX_TOKENS} tokens. Revoke one first.")
    return MadeToken(**vars(row), token=secret)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(token_id: UUID, user: User, request: Request, services: Backend) -> None:
    with services.database.transaction() as db:
        auth.credentials(request).revoke_token(db, user, token_id)
