"""From a Redis URL to pools of connections."""

import re
import socket
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

import redis
import redis.asyncio

from crawler.errors import UsageError
from crawler.frontier.errors import ASYNC_PARSER, BLOCKING_PARSER
from crawler.frontier.sentinel import Sentinels, blocking_following_class, following_class

_SENTINEL_URL = re.compile(
    r"(?P<scheme>rediss?)\+sentinel://(?P<login>[^/?]*@)?(?P<hosts>[^/?@]+)"
    r"/(?P<name>[^/?]+)(?P<rest>(/\d*)?(\?.*)?)"
)
_SENTINEL_PORT = 26379
_CONNECT_SECONDS = 5
_GIVE_UP_ON_SILENCE = {"TCP_KEEPIDLE": 2, "TCP_KEEPINTVL": 1, "TCP_KEEPCNT": 3, "TCP_USER_TIMEOUT": 5000}
"""Break a connection whose other host has been silent for 5 s. By itself, TCP may wait for hours.

A Redis that is only busy is not silent, since its kernel answers for it."""
_NOT_FOR_POOLS = ("protocol", "decode_responses", "sentinel_username", "sentinel_password")
"""The first two would only change the shape of the replies, which is ours to choose."""


def without_passwords(url: str) -> str:
    return re.sub(r"(?<=://).*@|(?<=password=)[^&]*", "", url)


def _primary_url(url: str) -> str:
    """The URL as redis-py can read it. In place of any Sentinels it has a stand-in for their primary."""
    if not (parts := _SENTINEL_URL.fullmatch(url)):
        return url
    return f"{parts['scheme']}://{parts['login'] or ''}primary{parts['rest']}"


def _settings(library: Any, url: str) -> dict[str, Any]:
    """The arguments for a pool of `library`, which is redis or redis.asyncio."""
    settings = {"connection_class": library.Connection, "socket_connect_timeout": _CONNECT_SECONDS}
    settings |= library.connection.parse_url(_primary_url(url))
    if not url.startswith("unix://"):
        settings.setdefault("socket_keepalive", True)
        settings["socket_keepalive_options"] = {
            getattr(socket, name): value
            for name, value in _GIVE_UP_ON_SILENCE.items()
            if hasattr(socket, name)
        }
    if url.startswith("rediss"):
        settings.setdefault("ssl_check_hostname", settings.get("ssl_cert_reqs") != "none")
    if "ssl_certfile" in settings:  # redis.asyncio would ignore a certificate that holds its own key
        settings.setdefault("ssl_keyfile", settings["ssl_certfile"])
    return settings


@cache
def sentinels_of(url: str) -> Sentinels | None:
    """The Sentinels that a URL lists. All of a process's clients share them, and so move together."""
    if not (parts := _SENTINEL_URL.fullmatch(url)):
        return None
    given = _settings(redis, url)
    settings = {name: value for name, value in given.items() if name.startswith("ssl_")} | {
        "ssl": url.startswith("rediss"),
        "username": given.get("sentinel_username"),
        "password": given.get("sentinel_password"),
    }
    hosts = [urlsplit(f"//{host}") for host in parts["hosts"].split(",")]
    addresses = [(host.hostname or "localhost", host.port or _SENTINEL_PORT) for host in hosts]
    return Sentinels(addresses, unquote(parts["name"]), settings)


def _pool(library: Any, url: str, make_following: Any, **defaults: Any) -> Any:
    settings = {name: value for name, value in _settings(library, url).items() if name not in _NOT_FOR_POOLS}
    if sentinels := sentinels_of(url):
        settings["connection_class"] = make_following(settings["connection_class"], sentinels)
    return library.ConnectionPool(**defaults | settings)


def async_pool(url: str) -> Any:
    """A pool for asyncio. It is the first that a process makes, so a bad URL is refused here."""
    try:
        pool = _pool(redis.asyncio, url, following_class, parser_class=ASYNC_PARSER)
        pool.make_connection()  # which tries the URL's settings, and does not connect
    except (TypeError, redis.RedisError) as error:
        reason = str(error).replace("got an unexpected keyword argument", "unknown:").split("() ")[-1]
        raise UsageError(f"{without_passwords(url)} has a wrong setting ({reason})") from None
    except ValueError:
        raise UsageError(
            f"{without_passwords(url)} is not a Redis URL: use redis://HOST:PORT, rediss://HOST:PORT, "
            "unix:///PATH or redis+sentinel://HOST:PORT,HOST:PORT/NAME, and percent-encode any password"
        ) from None
    return pool


def blocking_pool(url: str, reply_seconds: float) -> Any:
    """A pool for threads."""
    defaults = {"parser_class": BLOCKING_PARSER, "socket_timeout": reply_seconds}
    return _pool(redis, url, blocking_following_class, **defaults)
