"""Scope keys, which with `only_under_seed` name a section of a site: "example.com /docs/"."""

from crawler.model.options import Options
from crawler.urls.parts import path_of, site_of


def section_of(url: str) -> str:
    """The folder that a URL names, or that its file is in: /docs/ for /docs, /docs/ and /docs/a.html."""
    folder, _, leaf = path_of(url).rpartition("/")
    return f"{folder}/" if "." in leaf or not leaf else f"{folder}/{leaf}/"


def scope_key_of(url: str, options: Options, seed: str | None = None) -> str:
    """`seed` is one that redirected to `url`. Its section moves to the new site, if `url` is in it."""
    site_key = site_of(url).scope_key(options.scope)
    if not options.only_under_seed or options.scope == "any":
        return site_key
    section = section_of(url)
    if seed and section.startswith(section_of(seed)):
        section = section_of(seed)
    return f"{site_key} {section}"


def enclosing_keys(scope_key: str) -> list[str]:
    """The keys of the seeds whose scope holds this key. lua/lib/links.lua does the same for links."""
    site_key, _, section = scope_key.partition(" ")
    if not section:
        return [scope_key]
    folders = [section[: at + 1] for at, character in enumerate(section) if character == "/"]
    return [f"{site_key} {folder}" for folder in folders]
