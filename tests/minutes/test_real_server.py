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
from tests.chat_server import completion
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


def test_a_real_models_output_is_refused_or_has_valid_evidence(real_url, server):
    answers = []

    def relay_briefly(request):
        # Left alone, this model may ramble for minutes. What it has said by then is its answer.
        body = request.body | {"max_tokens": 64}
        url = f"{real_url}/chat/completions"
        response = httpx.post(url, json=body, timeout=300, trust_env=False).raise_for_status()
        answers.append(response.json()["choices"][0]["message"]["content"])
        return completion(answers[-1])

    server.behaviour, memo = relay_briefly, Memo()
    lines = transcript("We decided to ship in March.")
    try:
        minutes = write(lines, llm_url=server.url, llm_model=MODEL, memo=memo)
    except (BadAnswer, EmptyAnswer):
        assert not memo
    else:
        items = minutes.summary + minutes.decisions + minutes.actions
        assert {tuple(item.evidence) for item in items} == {(lines[0].id,)}
    assert [bool(answer.strip()) for answer in answers] == [True]
