"""Puts a failure to connect into plain words, and says whose fault it may be."""

import errno
import os
import ssl

import aiodns.error
import httpx

_NO_ROUTE = {errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTUNREACH}
_EXHAUSTED = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM, errno.EADDRNOTAVAIL}
_NO_SUCH_NAME = {aiodns.error.ARES_ENOTFOUND, aiodns.error.ARES_ENODATA, aiodns.error.ARES_EBADNAME}


class LocalFault(httpx.ConnectError):
    """A failure that may lie with this machine, its network, its resolver or its proxy, and not the site."""


class NoRoute(LocalFault):
    """It is the site's fault instead if the rest of the network can be reached."""


def lookup_failure(host: str, error: aiodns.error.DNSError) -> httpx.ConnectError:
    code, words = error.args
    if code in _NO_SUCH_NAME:
        return httpx.ConnectError(f"cannot resolve {host}: there is no such name")
    return LocalFault(f"cannot resolve {host}: the resolver failed ({words})")


def connect_failure(host: str, port: int, error: OSError) -> httpx.ConnectError:
    if isinstance(error, ssl.SSLCertVerificationError):
        return httpx.ConnectError(f"the TLS certificate of {host} is not trusted: {error.verify_message}")
    kind = httpx.ConnectError
    if not isinstance(error, ssl.SSLError) and error.errno in _NO_ROUTE:
        kind = NoRoute
    elif not isinstance(error, ssl.SSLError) and error.errno in _EXHAUSTED:
        kind = LocalFault
    return kind(f"cannot connect to {host}:{port}: {_words(error)}")


def proxy_unreachable(error: Exception) -> LocalFault:
    """The words never hold the proxy's address or password."""
    why = _words(error) if isinstance(error, OSError) else "its name does not resolve"
    return LocalFault(f"cannot connect to the proxy: {why}")


def proxy_refusal(status: int) -> httpx.TransportError:
    """407 is about our credentials. Any other status is the proxy's word on the site."""
    kind = LocalFault if status == 407 else httpx.ProxyError
    return kind(f"the proxy answered {status}")


def socks_refusal(words: str, reply_code: int | None) -> httpx.TransportError:
    """Without a reply code (RFC 1928, section 6), it was the greeting or our credentials that failed."""
    kind = LocalFault if reply_code is None else httpx.ProxyError
    return kind(f"the SOCKS proxy refused: {words}")


def _words(error: OSError) -> str:
    if isinstance(error, ssl.SSLError):
        return f"the TLS handshake failed ({error.reason or type(error).__name__})"
    if error.errno:
        return os.strerror(error.errno)
    return str(error) or "the connection was closed"
