"""A stand-in for an OpenAI-compatible chat server, on loopback.

    with ChatServer() as server:                # LASTWORD_LLM_URL is server.url
        server.behaviour = "openai_quota"       # A name in ERRORS or ANSWERS, from now on.
        server.script = ["ok", "rate_limit"]    # For the next requests only.
        server.behaviour = lambda request: completion("{}")
        server.stop(); server.start()           # An outage; the port stays the same.

By default it sums up each prompt by its first line, naming that line's speaker, and reports a
line with "decided" as a decision and one with "I will" as an action.
"""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "stand-in"
_LINE = re.compile(r'^\[(\S+)\](?: (\{SPEAKER_\d+\}):)? (".*")$', re.MULTILINE)


def _openai(status, type_, code, message, param=None):
    return status, {"error": {"message": message, "type": type_, "param": param, "code": code}}


def _anthropic(status, type_, message, **more):
    return status, {"type": "error", "error": {"type": type_, "message": message, **more}}


def _gemini(status, name, message, *details):
    # Its OpenAI-compatible endpoint wraps the error in a list.
    return status, [
        {"error": {"code": status, "message": message, "status": name, "details": details}}
    ]


def _gemini_quota(quota_id, limit):
    rpc = "type.googleapis.com/google.rpc"
    metric = "generativelanguage.googleapis.com/generate_content_free_tier_requests"
    return _gemini(
        429,
        "RESOURCE_EXHAUSTED",
        f"{_OVER_QUOTA}\n* Quota exceeded for metric: {metric}, limit: {limit}\n"
        "Please retry in 20.04s.",
        {
            "@type": f"{rpc}.QuotaFailure",
            "violations": [{"quotaMetric": metric, "quotaId": quota_id}],
        },
        {"@type": f"{rpc}.RetryInfo", "retryDelay": "20s"},
    )


_OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details."
_INVALID = "invalid_request_error"

# Each provider's statuses, codes and messages. Long messages are cut to their opening.
QUOTA = {
    "openai_quota": _openai(429, "insufficient_quota", "insufficient_quota", _OVER_QUOTA),
    "openai_credit": _openai(429, "insufficient_quota", "credit_balance_exhausted", _OVER_QUOTA),
    "anthropic_credit": _anthropic(
        400, _INVALID, "Your credit balance is too low to access the Anthropic API."
    ),
    "anthropic_own_limit": _anthropic(
        400, _INVALID, "You have reached your specified API usage limits."
    ),
    "anthropic_spend_cap": _anthropic(
        429, "rate_limit_error", "", details={"error_code": "enforced_spend_limit_reached"}
    ),
    "anthropic_billing": _anthropic(402, "billing_error", ""),
    "gemini_daily_quota": _gemini_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier", 250),
    "gemini_no_allowance": _gemini_quota("GenerateRequestsPerMinutePerProjectPerModel-FreeTier", 0),
    "gemini_quota": _gemini(429, "RESOURCE_EXHAUSTED", _OVER_QUOTA),
    "payment_required": (402, "Payment Required"),
}
OUTAGE = {
    "rate_limit": _openai(
        429, "requests", "rate_limit_exceeded", "Rate limit reached for requests"
    ),
    "server_error": _openai(
        500, "server_error", None, "The server had an error while processing your request"
    ),
    "anthropic_rate_limit": _anthropic(429, "rate_limit_error", "Rate limit exceeded."),
    "anthropic_overloaded": _anthropic(529, "overloaded_error", "Overloaded"),
    "gemini_rate_limit": _gemini_quota("GenerateRequestsPerMinutePerProjectPerModel-FreeTier", 10),
    "gemini_exhausted": _gemini(
        429, "RESOURCE_EXHAUSTED", "Resource has been exhausted (e.g. check quota)."
    ),
    "gemini_overloaded": _gemini(503, "UNAVAILABLE", "The model is overloaded."),
    "ollama_busy": (503, {"error": "server busy, please try again."}),
    "ollama_failed": (500, {"error": "the model failed to generate a response"}),
    "bad_gateway": (502, "<html><h1>502 Bad Gateway</h1></html>"),
    "error_inside_200": (200, {"error": {"code": 502, "message": "Provider returned error"}}),
}
TOO_LONG = {
    "context_length": _openai(
        400,
        _INVALID,
        "context_length_exceeded",
        "This model's maximum context length is 4097 tokens.",
    ),
    "openai_request_too_large": _openai(
        429, "tokens", "rate_limit_exceeded", "Request too large for gpt-4o on tokens per min"
    ),
    "anthropic_too_long": _anthropic(400, _INVALID, "prompt is too long"),
    "llama_cpp_too_long": _openai(
        400, "exceed_context_size_error", 400, "the request exceeds the available context size"
    ),
}
OTHER = {
    "wrong_key": _openai(401, _INVALID, "invalid_api_key", "Incorrect API key provided"),
    "gemini_wrong_key": _gemini(400, "INVALID_ARGUMENT", "API key not valid."),
    "anthropic_not_found": _anthropic(
        404, "not_found_error", "The requested resource could not be found."
    ),
    "unknown_model": (404, {"error": "model 'llama3.2' not found"}),
    "bad_request": (400, {"error": "missing request body"}),
    "web_page": (200, "<html>Sign in</html>"),
}
ERRORS = QUOTA | OUTAGE | TOO_LONG | OTHER


@dataclass
class Request:
    headers: dict
    body: dict

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def lines(self):
        """The id, speaker reference (or None) and text of each line that the model is shown."""
        found = _LINE.findall(self.body["messages"][-1]["content"])
        return [(id_, speaker or None, json.loads(text)) for id_, speaker, text in found]


def completion(content, finish_reason="stop", **more):
    """A successful response. Content that is a dict is sent as JSON."""
    text = json.dumps(content, ensure_ascii=False) if isinstance(content, dict) else content
    message = {"role": "assistant", "content": text}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return 200, {"object": "chat.completion", "model": MODEL, "choices": [choice], **more}


def minutes_of(request):
    first_id, first_speaker, first_text = request.lines[0]
    return {
        "summary": [
            {"text": f"{first_speaker or 'Someone'} said: {first_text}", "evidence": [first_id]}
        ],
        "decisions": [
            {"text": text, "evidence": [id_]} for id_, _, text in request.lines if "decided" in text
        ],
        "actions": [
            {"text": text, "evidence": [id_], "owner": speaker, "due": None}
            for id_, speaker, text in request.lines
            if "I will" in text
        ],
    }


ANSWERS = {
    "ok": lambda request: completion(minutes_of(request)),
    "empty": lambda request: completion(""),
    "nothing_to_report": lambda request: completion({"summary": [], "decisions": []}),
    "no_evidence": lambda request: completion({"summary": [{"text": "Hm", "evidence": ["x"]}]}),
    "not_json": lambda request: completion("It was a productive meeting."),
    "cut_off": lambda request: completion(minutes_of(request), "length"),
}


class ChatServer:
    def __init__(self, behaviour="ok"):
        self.behaviour = behaviour
        self.script = []
        self.models = [MODEL]
        self.requests = []  # Those for a completion.
        self.port = 0
        self._server = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    def start(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        self._server.chat = self
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def answer(self, request):
        self.requests.append(request)
        behaviour = self.script.pop(0) if self.script else self.behaviour
        if callable(behaviour):
            behaviour = behaviour(request)  # A name, or a status and a body.
        if isinstance(behaviour, str):
            return ERRORS.get(behaviour) or ANSWERS[behaviour](request)
        return behaviour


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(
            200, {"object": "list", "data": [{"id": id_} for id_ in self.server.chat.models]}
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            return self._send(404, "404 page not found")
        headers = {name.lower(): value for name, value in self.headers.items()}
        return self._send(*self.server.chat.answer(Request(headers, body)))

    def _send(self, status, body, headers=None):
        is_text = isinstance(body, str)
        data = (body if is_text else json.dumps(body)).encode()
        with suppress(ConnectionError):  # The client may have given up.
            self.send_response(status)
            self.send_header("Content-Type", "text/html" if is_text else "application/json")
            self.send_header("Content-Length", str(len(data)))
            for name, value in (headers or {}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
