"""Which servers' certificates are trusted, and on what terms."""

import os
import ssl
from functools import cache

import certifi

from crawler.fetch.faults import LocalFault

# Python's own list leaves out RSA key exchange, which is all that some old sites offer. Browsers allow it.
_CIPHERS = "DEFAULT:!aNULL:!eNULL:!PSK:!SRP:@SECLEVEL=2"


@cache
def tls_context() -> ssl.SSLContext:
    """Trusts what the usual CA variables name, or else the Mozilla roots."""
    variable = os.environ.get
    bundle = variable("SSL_CERT_FILE") or variable("REQUESTS_CA_BUNDLE") or variable("CURL_CA_BUNDLE")
    folder = variable("SSL_CERT_DIR")
    if not bundle and not folder:
        bundle = certifi.where()
    try:
        context = ssl.create_default_context(cafile=bundle or None, capath=folder or None)
    except OSError as error:
        raise LocalFault(
            f"cannot load CA certificates from {bundle} ({error.strerror}): name a PEM file"
        ) from None
    context.set_ciphers(_CIPHERS)
    context.set_alpn_protocols(["http/1.1"])
    # The same on every Python. From 3.13 the default refuses a chain that lacks key identifiers.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context
