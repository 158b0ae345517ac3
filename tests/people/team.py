"""Browsers, each with cookies of its own, and the sockets that they open."""

import httpx
from websockets.sync.client import connect

from tests.api import Api, Meeting

PUBLIC_URL = "https://meet.lastword.test"


class Proxy(httpx.HTTPTransport):
    """Stands where an HTTPS proxy would, and passes on neither the public host nor the scheme."""

    def __init__(self, stack):
        super().__init__(verify=False)  # It only speaks HTTP, and loading certificates is slow.
        self._gateway = httpx.URL(stack.address.url)

    def handle_request(self, request):
        if request.url.host == httpx.URL(PUBLIC_URL).host:
            url = self._gateway.copy_with(raw_path=request.url.raw_path)
            headers = request.headers.copy()
            headers["Host"] = url.netloc.decode()
            request = httpx.Request(request.method, url, headers=headers, content=request.read())
        return super().handle_request(request)


class Browser(httpx.Client):
    create = Api.create

    def __init__(self, stack, **options):
        url = stack.settings.public_url or stack.address.url
        super().__init__(base_url=url, transport=Proxy(stack), timeout=60, **options)
        self.stack = stack

    @property
    def id(self):
        return self.get("/api/me").raise_for_status().json()["id"]

    @property
    def is_signed_in(self):
        return {200: True, 401: False}[self.get("/api/me").status_code]

    def follow(self, link):
        return self.post("/api/sign-in", json={"token": secret_of(link)})

    def at(self, meeting):
        return Meeting(self, meeting.id)

    def make_token(self):
        """Its id, and a client that has only the token."""
        made = self.post("/api/me/tokens", json={"name": "Script"}).raise_for_status().json()
        return made["id"], bearing(self.stack, made["token"])


def bearing(stack, token):
    return Browser(stack, headers={"Authorization": f"Bearer {token}"})


def secret_of(link):
    return link["url"].partition("#")[2]


def link_for(stack, name):
    return stack.api.post("/api/people", json={"name": name}).raise_for_status().json()


def invite(stack, name):
    browser = Browser(stack)
    browser.follow(link_for(stack, name)).raise_for_status()
    return browser


def share(meeting, person, role):
    meeting.do("POST", "/participants", person=person.id, role=role)


def ticket_for(meeting):
    return meeting.do("POST", "/tickets")["ticket"]


def open_socket(stack, meeting, name, ticket=None, **options):
    url = f"{stack.address.url.replace('http', 'ws')}{meeting.path}/{name}"
    protocols = ["lastword", f"ticket.{ticket or ticket_for(meeting)}"]
    return connect(url, subprotocols=protocols, proxy=None, **options)
