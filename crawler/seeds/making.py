"""From a URL that the operator gave to a seed."""

from crawler.model.leases import Link, Seed
from crawler.model.options import Options
from crawler.urls.normalise import key, request_url
from crawler.urls.parts import site_of
from crawler.urls.sections import scope_key_of


def make_seed(
    url: str, options: Options, *, trusted: bool, sends_credentials: bool = False, remember: bool = False
) -> Seed:
    """No rule for links applies to a seed. `trusted` lets its host have a private address."""
    url = request_url(url, options.query)
    site = site_of(url)
    return Seed(
        Link(url, key(url, options.query), site.domain, depth=0, rank=0),
        scope_key=scope_key_of(url, options),
        trusted_host=site.host if trusted else "",
        credential_origin=site.origin if sends_credentials else "",
        remember=remember,
    )
