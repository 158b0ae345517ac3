"""`lastword up`: the whole stack, in the foreground."""

import time
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlencode

import typer

from lastword.cli.run import Role

if TYPE_CHECKING:
    from lastword.cli.stack import Stack
    from lastword.schemas.settings import Settings

_PORT_HELP = "The web page's port. By default 8700, or a free one if that is taken."
_WITH_MODELS = (Role.RECOGNISER, Role.SPEAKERS, Role.CAPTIONS)


def up(port: Annotated[int | None, typer.Option(min=0, max=65535, help=_PORT_HELP)] = None) -> None:
    """Start everything on this machine, and print a sign-in link."""
    from lastword.cli.stack import Stack
    from lastword.cli.stack.progress import console
    from lastword.schemas.settings import Settings

    settings = Settings() if port is None else Settings(port=port)
    console.print(f"Starting Lastword on {settings.data_dir}")
    with Stack(settings, [role for role in Role if role not in _WITH_MODELS]) as stack:
        try:
            _start_recogniser(stack)
            # Last, since loading its libraries takes seconds that recording need not wait for.
            check_speaker_models(stack.settings)
            stack.start_role(Role.SPEAKERS)
            if settings.captions:
                _start_captions(stack)
            console.print("Lastword is running; Ctrl-C stops it. Sign in at:")
            url = settings.public_url or stack.address.url
            typer.echo(f"{url}/?{urlencode({'token': stack.address.token})}")
            while True:
                time.sleep(1)  # signal.pause() would miss a signal that another thread takes.
        except KeyboardInterrupt:
            console.print("Stopping once the jobs in hand are done. Ctrl-C again stops at once.")


def _start_recogniser(stack: "Stack") -> None:
    """The model is fetched here rather than by the worker, so that its progress can be seen."""
    from lastword.cli.stack.progress import console
    from lastword.processors.speech.models import ModelError

    wait = stack.wait_until_ready
    try:
        prepare_recogniser(stack.settings)
    except ModelError as error:
        console.print(f"{error} Until then, meetings are recorded and wait to be transcribed.")
        wait = stack.wait_until_listening
    stack.start_role(Role.RECOGNISER)
    wait()


def prepare_recogniser(settings: "Settings") -> None:
    """Fetches the local model, or warns if the server that takes its place cannot be used."""
    from lastword.cli.stack.progress import console
    from lastword.processors.speech.models import fetch_model

    if not settings.stt_url:
        fetch_model(settings)
        return
    from lastword.processors.speech import outside

    if problem := outside.problem(settings):
        console.print(f"{problem} Until then, audio is kept and waits to be transcribed.")


def _start_captions(stack: "Stack") -> None:
    from lastword.cli.stack.progress import console
    from lastword.processors.captions.model import caption_settings, explained
    from lastword.processors.speech.models import ModelError, fetch_model

    try:
        if not stack.settings.soniox_key:
            fetch_model(caption_settings(stack.settings))
    except ModelError as error:
        console.print(f"{explained(error)} Until then, there are no captions.")
    stack.start_role(Role.CAPTIONS)


def check_speaker_models(settings: "Settings") -> None:
    from lastword.cli.stack.progress import console
    from lastword.processors.speakers.live import LiveDiarizer
    from lastword.processors.speakers.models import SpeakerModelError, fetch_models

    try:
        fetch_models(settings)
        if settings.diarizer == "live":  # Loading a pipeline would keep torch in this process.
            LiveDiarizer(settings)
    except SpeakerModelError as error:
        console.print(f"{error} Until then, meetings have no speakers.")
