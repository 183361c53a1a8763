"""Verified HTTP downloads that reuse connections and respect rate limits."""

import math
import time
from functools import cache
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import pooch
import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import InvalidHeader, ReadTimeoutError

from crowdbench.core.progress import print_message

# All of these limits are chosen.
CONNECT_TIMEOUT_S = 4
READ_TIMEOUT_S = 15  # between two chunks of a response
MAX_RETRY_COUNT = 5  # for each file
BACKOFF_FACTOR_S = 1.0  # without Retry-After, the delays are 0, 2, 4, 8 and 16 times this
MAX_RETRY_AFTER_S = 120
HOST_SUSPENSION_S = 60  # after a timeout or an excessive Retry-After, requests fail at once
CHUNK_SIZE_BYTES = 2**16
RETRIED_STATUS_CODES = (429, 500, 502, 503, 504)

_suspended_hosts: dict[str, tuple[float, str]] = {}  # the monotonic end time and the cause


class DownloadError(Exception):
    """A download failed. The message is the cause, as a clause."""


class _RateLimitError(Exception):
    """A Retry-After header exceeds `MAX_RETRY_AFTER_S`."""


class _RetryPolicy(Retry):
    """Retries that wait for a bounded Retry-After, and never repeat a request that timed out."""

    def get_retry_after(self, response: BaseHTTPResponse) -> float | None:
        """Return the delay in seconds that `response` requests, or None for the default backoff."""
        try:
            delay_s = super().get_retry_after(response)
        except InvalidHeader:
            return None
        if not delay_s:
            return None
        if delay_s > MAX_RETRY_AFTER_S:
            raise _RateLimitError(
                f"the server answered {response.status} with Retry-After: "
                f"{response.headers['Retry-After']}, which exceeds the maximum delay of "
                f"{MAX_RETRY_AFTER_S} s"
            )
        print_message(f"The server answered {response.status}. Retrying in {math.ceil(delay_s)} s.")
        return delay_s

    def increment(self, *arguments: Any, **options: Any) -> Self:
        """Count one failed attempt, and return the policy for the next."""
        if isinstance(options.get("error"), ReadTimeoutError):
            raise options["error"]
        return super().increment(*arguments, **options)


def download_file(url: str, sha256: str, target_path: Path) -> None:
    """Download `url` to `target_path`, which changes only if the content matches `sha256`.

    Any failure raises `DownloadError`.
    """
    host = urlsplit(url).netloc
    suspension_end_time, suspension_cause = _suspended_hosts.get(host, (-math.inf, ""))
    if time.monotonic() < suspension_end_time:
        raise DownloadError(suspension_cause)

    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, sha256, target_path.name, target_path.parent, downloader=_stream_file)
    except (OSError, ValueError, _RateLimitError) as error:
        cause = _describe_error(error, target_path)
        if isinstance(error, _RateLimitError) or _is_timeout(error):
            _suspended_hosts[host] = (time.monotonic() + HOST_SUSPENSION_S, cause)
        raise DownloadError(cause) from error


@cache
def _get_session() -> requests.Session:
    """Return this process's session, whose connection pool serves every download."""
    retry_policy = _RetryPolicy(
        total=MAX_RETRY_COUNT,
        connect=0,  # a machine without a network must fail at once
        read=1,  # the server may have closed a pooled connection
        other=0,
        status_forcelist=RETRIED_STATUS_CODES,
        backoff_factor=BACKOFF_FACTOR_S,
        raise_on_status=False,
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry_policy))
    return session


def _stream_file(url: str, temporary_path: str, _registry: object) -> None:
    """Write the body of `url` to `temporary_path`. This is pooch's downloader interface."""
    timeouts_s = (CONNECT_TIMEOUT_S, READ_TIMEOUT_S)
    with _get_session().get(url, stream=True, timeout=timeouts_s) as response:
        response.raise_for_status()
        with Path(temporary_path).open("wb") as file:
            file.writelines(response.iter_content(CHUNK_SIZE_BYTES))


def _is_timeout(error: Exception) -> bool:
    # requests reports a timeout inside the body as a plain ConnectionError.
    return isinstance(error, requests.Timeout) or "timed out" in str(error)


def _describe_error(error: Exception, target_path: Path) -> str:
    if isinstance(error, _RateLimitError):
        return str(error)
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if _is_timeout(error):
        return "the request timed out"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the response was truncated"
    if isinstance(error, requests.RequestException):
        return f"the connection failed ({type(error).__name__})"
    if isinstance(error, OSError):
        return f"it cannot be saved in {target_path.parent} ({error.strerror or error})"
    return "the content has the wrong checksum and was discarded"
