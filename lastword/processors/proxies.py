from urllib.parse import urlsplit


def may_use_proxy(url: str) -> bool:
    """A proxy from the environment could not reach our loopback."""
    return urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1")
