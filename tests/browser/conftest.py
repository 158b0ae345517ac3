"""Real Chromium on the real page, with a WAV file as its microphone."""

import os
import re
import shutil
import wave
from contextlib import ExitStack

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from lastword.cli.stack import ALL_ROLES
from lastword.cli.stack.ports import LOOPBACK, Ports
from lastword.schemas.settings import Settings
from tests.browser.provider import provider_process
from tests.people.provider import CLIENT_ID, CLIENT_SECRET
from tests.voices import RATE

FLAGS = ["--disable-gpu", "--disable-quic", "--use-fake-device-for-media-stream"]
PATIENCE_MS = 60_000

# Chromium's own lines about a refusal or a lost connection, which the page is there to handle.
NETWORK_NOISE = re.compile(r"Failed to load resource|WebSocket connection to")
MISSING_FILE = re.compile(r"\.(js|css|svg|png|json|woff2)$")

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def chromium_path():
    return shutil.which("chromium") or pytest.skip("there is no `chromium` on PATH")


@pytest.fixture(scope="session")
def stack(chromium_path, install):
    """An installation as it comes. It finds speakers if a speaker model is named."""
    diarizer = "live" if os.environ.get("LASTWORD_SPEAKER_MODEL") else "none"
    roles = [role for role in ALL_ROLES if role != "captions"]  # Its test brings its own worker.
    with install(roles, diarizer=diarizer) as stack:
        stack.wait_until_ready()
        yield stack


@pytest.fixture(scope="session")
def team(chromium_path, install, tmp_path_factory):
    """A gateway alone, with a provider, kept audio and an outside engine that it never calls."""
    with Ports(Settings().cache_dir) as ports:
        port = ports.any_free()
    url = f"http://{LOOPBACK}:{port}"
    with provider_process(tmp_path_factory.mktemp("provider"), url) as provider:
        settings = {
            "port": port,
            "public_url": url,
            "oidc_issuer": provider["issuer"],
            "oidc_client_id": CLIENT_ID,
            "oidc_client_secret": CLIENT_SECRET,
            "oidc_allow": "@example.com",
            "oidc_name": "Example",
            "keep_audio_s": 7 * 86_400,
            "stt_url": "https://speech.invalid/v1",
        }
        with install(["gateway"], **settings) as team:
            team.provider = provider
            team.wait_until_listening()
            yield team


@pytest.fixture(scope="module")
def playwright():
    """Not for the whole session: while it runs, no other test can start an event loop."""
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture
def open_page(playwright, chromium_path, stack, tmp_path_factory):
    """`open_page(path, microphone=samples, **context_options)`: signed in, in a new Chromium.

    The microphone plays its samples once, from the start each time it is opened, then silence.
    `url` is another way to the gateway, and `stack` another installation.
    `person` is someone whom `invite` signed in, in place of the administrator.
    The test fails if the page throws, logs an error or breaks its content security policy.
    """
    faults = []

    def on_console(message):
        noise = NETWORK_NOISE.match(message.text)
        if message.type == "error" and not noise:
            faults.append(message.text)
        elif "404" in message.text and MISSING_FILE.search(message.location["url"]):
            faults.append(f"{message.location['url']} is missing")

    def open_page(
        path="/", *, microphone=None, url=None, stack=stack, person=None, flags=(), **options
    ):
        flags = [*FLAGS, *flags]
        if microphone is not None:
            wav = _save_wav(microphone, tmp_path_factory.mktemp("microphone") / "speech.wav")
            flags.append(f"--use-file-for-fake-audio-capture={wav}%noloop")
        browser = playwright.chromium.launch(executable_path=chromium_path, args=flags)
        browsers.callback(browser.close)
        defaults = {"locale": "en-US", "permissions": ["microphone"]}
        context = browser.new_context(base_url=url or stack.address.url, **defaults | options)
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", on_console)
        context.on("weberror", lambda thrown: faults.append(thrown.error.stack or thrown.error))
        if person:
            cookies = person.cookies.items()
            context.add_cookies(
                [{"name": n, "value": v, "url": stack.address.url} for n, v in cookies]
            )
        else:
            context.request.get("/", params={"token": stack.address.token}, max_redirects=0)
        page = context.new_page()
        page.goto(path)
        return page

    with ExitStack() as browsers:
        yield open_page
    assert not faults


@pytest.fixture
def page(open_page):
    return open_page()


def _save_wav(samples, path):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return path
