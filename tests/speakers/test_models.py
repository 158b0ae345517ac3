"""Finding and fetching models, against a stand-in for the hub."""

import hashlib

import httpx
import huggingface_hub
import pytest
from huggingface_hub.utils._http import default_client_factory

from lastword.processors.speakers.models import (
    SpeakerModelError,
    embedding_source,
    fetch_models,
    pipeline_source,
)
from lastword.schemas.settings import Settings

FILES = ("config.yaml", "speaker-embedding.onnx", "onnx/model.onnx", "plda/plda.npz")


def serve(request):
    if "/api/models/" in request.url.path:
        listing = [{"rfilename": name} for name in FILES]
        return httpx.Response(200, json={"id": "a/b", "siblings": listing})
    body = request.url.path.encode()
    headers = {"ETag": hashlib.sha256(body).hexdigest(), "X-Repo-Commit": 40 * "0"}
    return httpx.Response(200, content=body, headers=headers)


def unreachable(request):
    raise httpx.ConnectError("No route", request=request)


def refusal(status, code=""):
    return httpx.Response(status, headers={"X-Error-Code": code})


@pytest.fixture
def hub(monkeypatch):
    """Sets the function that answers the hub's requests."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)

    def answer_with(answer):
        transport = httpx.MockTransport(answer)
        huggingface_hub.set_client_factory(lambda: httpx.Client(transport=transport))

    answer_with(unreachable)
    yield answer_with
    huggingface_hub.set_client_factory(default_client_factory)


@pytest.fixture
def configured(tmp_path):
    defaults = {"cache_dir": tmp_path / "cache", "speaker_model": None, "diarizer": "live"}
    return lambda **values: Settings(**defaults | values)


@pytest.mark.parametrize("diarizer", ["live", "pipeline"])
def test_models_are_downloaded_once_and_then_need_no_network(hub, configured, diarizer, capsys):
    settings = configured(diarizer=diarizer)
    assert embedding_source(settings).find() is pipeline_source(settings).find() is None
    hub(serve)
    fetch_models(settings)
    output = capsys.readouterr()
    assert "Downloading" in output.err
    assert not output.out

    hub(unreachable)
    fetch_models(settings)
    assert not capsys.readouterr().err


def test_no_diarizer_needs_no_models(hub, configured):
    fetch_models(configured(diarizer="none"))
    assert not configured().cache_dir.exists()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (unreachable, "Cannot reach the hub"),
        (lambda _: refusal(403), r"The hub refused .*\(403\)"),
        (lambda _: refusal(503), r"The hub refused .*\(503\)"),
        (lambda _: refusal(404, "RepoNotFound"), "not a file, a folder or a model"),
        (lambda asked: serve(asked) if asked.method == "GET" else refusal(403), "The hub refused"),
    ],
)
def test_a_model_that_cannot_be_had_is_one_line_with_the_fix(hub, configured, answer, cause):
    hub(answer)
    with pytest.raises(SpeakerModelError, match=rf"\A.*{cause}.*LASTWORD_SPEAKER_MODEL.*\Z"):
        fetch_models(configured())


def test_a_gated_pipeline_says_what_to_do_and_is_not_left_half_there(hub, configured):
    hub(lambda asked: refusal(401, "GatedRepo") if "plda" in asked.url.path else serve(asked))
    settings = configured(diarizer="pipeline")
    with pytest.raises(SpeakerModelError, match=r"accept its conditions at \S+-1 .*HF_TOKEN"):
        fetch_models(settings)
    assert pipeline_source(settings).find() is None

    hub(serve)
    assert (pipeline_source(settings).fetch().parent / "plda/plda.npz").is_file()


def test_the_token_comes_from_hf_token(hub, configured, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_test")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
    sent = set()
    hub(lambda asked: sent.add(asked.headers.get("Authorization")) or serve(asked))
    fetch_models(configured(diarizer="pipeline"))
    assert sent == {"Bearer hf_test"}


def test_a_model_is_a_file_or_the_only_one_in_a_folder(hub, configured, tmp_path):
    with pytest.raises(SpeakerModelError, match="holds no model"):
        fetch_models(configured(speaker_model=str(tmp_path)))
    model = tmp_path / "any.onnx"
    with pytest.raises(SpeakerModelError, match="does not exist"):
        fetch_models(configured(speaker_model=str(model)))

    model.touch()
    (tmp_path / "weights.bin").touch()
    for name in (model, tmp_path):
        assert embedding_source(configured(speaker_model=str(name))).fetch() == model

    (tmp_path / "other.onnx").touch()
    with pytest.raises(SpeakerModelError, match="or several"):
        fetch_models(configured(speaker_model=str(tmp_path)))
