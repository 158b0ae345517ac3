"""Against `transformers serve` and a real model, one too small to write good minutes."""

import os
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest

from lastword.cli.stack.ports import Ports
from lastword.processors.minutes import BadAnswer, EmptyAnswer
from lastword.processors.minutes.model.chat import connect
from lastword.processors.minutes.model.failures import TooLong
from lastword.processors.minutes.model.prompts import Prompt
from lastword.schemas.settings import Settings
from tests.minutes.writing import Memo, transcript, write
from tests.waiting import eventually

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The class behind the command, whose argument parser works with only some versions of Typer.
SERVE = """
import sys
from transformers.cli.serve import Serve
model, port = sys.argv[1:]
Serve(model, host="127.0.0.1", port=int(port), device="cpu", dtype="float32", default_seed=0)
"""


@pytest.fixture(scope="module")
def real_url():
    with Ports(Settings().cache_dir) as ports:
        port = ports.any_free()
        environment = os.environ | {"OMP_NUM_THREADS": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
        process = subprocess.Popen([sys.executable, "-c", SERVE, MODEL, str(port)], env=environment)

        def is_up():
            assert process.poll() is None, "the model server exited"
            with suppress(httpx.TransportError):
                return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

        try:
            eventually(is_up, timeout_s=300)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()
            process.wait()


def ask(url, question, answer_tokens):
    prompt = Prompt("Answer briefly.", question)
    settings = Settings(llm_url=url, llm_model=MODEL).model_copy(
        update={"llm_context_tokens": prompt.tokens + answer_tokens}
    )
    with connect(settings, lambda: None) as chat:
        return chat.ask(prompt)


def test_a_real_server_understands_the_request(real_url):
    assert "Paris" in ask(real_url, "What is the capital of France?", 60)


def test_a_real_answer_that_is_cut_off_is_not_a_success(real_url):
    with pytest.raises(TooLong):
        ask(real_url, "Tell a long story.", 3)


def test_a_real_models_bad_output_never_becomes_minutes(real_url, server):
    statuses = []

    def relay_briefly(request):
        # Too few tokens for one whole item, whatever the model says.
        body = request.body | {"max_tokens": 16}
        response = httpx.post(
            f"{real_url}/chat/completions", json=body, timeout=300, trust_env=False
        )
        statuses.append(response.status_code)
        return response.status_code, response.json()

    server.behaviour, memo = relay_briefly, Memo()
    with pytest.raises((BadAnswer, EmptyAnswer)):
        write(
            transcript("We decided to ship in March."),
            llm_url=server.url,
            llm_model=MODEL,
            memo=memo,
        )
    assert set(statuses) == {200}
    assert not memo
