"""The options of a crawl: one model for flags, config files, the API and Python."""

import enum
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from crawler.errors import ReleaseTooOld, UsageError
from crawler.version import __version__

Format = Literal[
    "html", "markdown", "fit-markdown", "citations", "text", "metadata", "links", "images", "feeds",
    "json-ld", "warc",
]  # fmt: skip
Scope = Literal["origin", "host", "domain", "any"]
QueryMode = Literal["normalise", "strip", "keep"]


class Tag(enum.Enum):
    ADJUSTABLE = "may change after the crawl has started"
    OPERATOR = "never set by a caller of the API"
    SECRET = "never shown, logged or written to the output folder"


@dataclass(frozen=True)
class Added:
    """Marks an option that format version 1 did not have. A crawl stored without it gets `before`."""

    before: Any
    """As JSON would hold it. It may differ from the default, which is for new crawls."""


ADJUSTABLE, OPERATOR, SECRET = Tag.ADJUSTABLE, Tag.OPERATOR, Tag.SECRET
Count = Annotated[int, Field(ge=1, le=10**15)]
Seconds = Annotated[float, Field(ge=0, le=86_400)]

# Repeatable options have a plural name in the model and a singular flag.
SINGULAR = {
    name: name[:-1]
    for name in (
        "formats", "include_paths", "exclude_paths", "include_tags", "exclude_tags", "user_agents",
        "headers", "cookies", "seeds", "plugins",
    )
}  # fmt: skip
_TOKEN = r"[!#$%&'*+.^_`|~0-9A-Za-z-]+"  # RFC 9110, section 5.6.2
_VALUE = r"[\t\x20-\x7e]*"
_MANAGED_HEADERS = {"host", "content-length", "transfer-encoding", "connection", "accept-encoding"}


def flag(field: str) -> str:
    """The command-line spelling of a field."""
    return "--" + SINGULAR.get(field, field).replace("_", "-")


class Options(BaseModel):
    """What to crawl and how. Stored with the crawl, so workers need no settings of their own."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
    )

    max_pages: Annotated[Count | None, ADJUSTABLE] = None
    """Stop at exactly this many pages. Raise it and run again to go on."""
    max_pages_per_domain: Annotated[Count | None, ADJUSTABLE] = None
    """Most pages from one domain. Also bounds what is queued for it."""
    max_depth: Annotated[int, Field(ge=0, le=500)] = 25
    """Most link hops from a seed. Redirects add none."""
    scope: Scope = "host"
    """Follow links that share this with a seed. host ignores a leading www."""
    include_paths: tuple[str, ...] = ()
    """Follow only paths that match one of these globs, such as `/docs/**`."""
    exclude_paths: tuple[str, ...] = ()
    """Never follow paths that match one of these globs."""
    query: QueryMode = "normalise"
    """normalise drops tracking and session parameters, strip drops the query, keep leaves it."""
    follow_binary: bool = False
    """Also fetch PDFs, images and other non-HTML, saved under files/."""
    sitemaps: bool = False
    """Also queue the URLs in the sites' sitemaps."""
    strategy: Literal["bfs", "dfs", "best-first"] = "bfs"
    """The order of the crawl. best-first needs a topic."""
    topic: str | None = None
    """Words that describe what you are after, for best-first and the relevance filter."""
    min_relevance: Annotated[float, Field(ge=0, le=1)] | None = None
    """Discard pages whose BM25 relevance to the topic, from 0 to 1, is under this."""
    formats: tuple[Format, ...] = ("html",)
    """What to store for each page. Naming any replaces the default."""
    include_tags: tuple[str, ...] = ()
    """CSS selectors: the text formats see only these elements."""
    exclude_tags: tuple[str, ...] = ()
    """CSS selectors: the text formats do not see these elements."""
    no_store: bool = False
    """Keep the link graph and the page inventory, and no content."""
    extract_schema: Annotated[dict[str, Any] | None, OPERATOR] = None
    """A JSON Schema for the data that a model extracts from each page."""
    extract_prompt: Annotated[str | None, OPERATOR] = None
    """What the model is told to extract."""
    extract_model: Annotated[str | None, OPERATOR] = None
    """The model to ask, at the worker's OPENAI_BASE_URL."""
    render: Literal["auto", "http", "browser"] = "auto"
    """auto uses the browser only for script shells and challenge pages."""
    render_wait_seconds: Annotated[float, Field(ge=0, le=60)] = 0
    """Extra time for a page's scripts in the browser."""
    max_concurrent_requests: Annotated[Count | None, ADJUSTABLE] = None
    """Most requests at once for this crawl, across all workers."""
    max_concurrent_per_domain: Annotated[Count, ADJUSTABLE] = 2
    """Most requests at once to one domain, across all workers."""
    min_delay_seconds: Annotated[Seconds, ADJUSTABLE] = 1.0
    """Least time between requests to a domain. A larger Crawl-delay wins."""
    max_crawl_delay_seconds: Annotated[Seconds, ADJUSTABLE] = 300
    """Leave alone a site whose Crawl-delay is more than this."""
    jitter: Annotated[float, Field(ge=0, le=10), ADJUSTABLE] = 0
    """Add up to this fraction of the delay, at random."""
    timeout_seconds: Annotated[float, Field(gt=0, le=3600), ADJUSTABLE] = 15
    """Most time for a whole response."""
    max_retries: Annotated[int, Field(ge=0, le=100), ADJUSTABLE] = 3
    """Further attempts after a 408, 429, 5xx, time-out or connection error."""
    backoff_base_seconds: Annotated[Seconds, ADJUSTABLE] = 1
    """The pause before the first retry. It doubles each time."""
    backoff_max_seconds: Annotated[Seconds, ADJUSTABLE] = 60
    """The longest pause between retries."""
    max_body_bytes: Annotated[int, Field(ge=1, le=200 * 2**20), ADJUSTABLE] = 20 * 2**20
    """The largest body kept, after decompression."""
    user_agents: Annotated[tuple[str, ...], Field(min_length=1), OPERATOR] = (f"TiptoeBot/{__version__}",)
    """The User-Agent header. Several are used in turn."""
    contact: Annotated[str | None, ADJUSTABLE, OPERATOR] = None
    """Your URL or mail address, appended to the user agent."""
    headers: Annotated[tuple[str, ...], ADJUSTABLE, SECRET] = Field((), repr=False)
    """'Name: value', sent only to the seeds' own origins."""
    cookies: Annotated[tuple[str, ...], ADJUSTABLE, SECRET] = Field((), repr=False)
    """'name=value', sent only to the seeds' own origins."""
    proxy: Annotated[str | None, ADJUSTABLE, OPERATOR, SECRET] = Field(None, repr=False)
    """An HTTP proxy's URL. Without it the usual proxy variables apply."""
    ignore_robots: bool = False
    """Do not read or obey robots.txt."""
    allow_private_addresses: Annotated[bool, ADJUSTABLE, OPERATOR] = False
    """Connect to any non-public address, not only to the hosts you named."""
    checkpoint_every: Annotated[int, Field(ge=1, le=100_000), ADJUSTABLE, OPERATOR] = 500
    """Most records between the sink's checkpoints."""

    @field_validator(*SINGULAR, mode="before", check_fields=False)
    @classmethod
    def _one_or_many(cls, value: Any, info: Any) -> Any:
        if isinstance(value, Mapping) and info.field_name in ("headers", "cookies"):
            joiner = ": " if info.field_name == "headers" else "="
            return [f"{name}{joiner}{text}" for name, text in value.items()]
        return [value] if isinstance(value, str) else value

    @field_validator("formats")
    @classmethod
    def _order_formats(cls, formats: tuple[Format, ...]) -> tuple[Format, ...]:
        return tuple(sorted(set(formats)))

    @field_validator("headers")
    @classmethod
    def _check_headers(cls, headers: tuple[str, ...]) -> tuple[str, ...]:
        for header in headers:
            if not re.fullmatch(f"{_TOKEN}:{_VALUE}", header):
                raise ValueError("write it as 'Name: value', in printable ASCII")
            if (name := header.partition(":")[0]).lower() in _MANAGED_HEADERS:
                raise ValueError(f"{name} is set by the crawler itself")
        return headers

    @field_validator("cookies")
    @classmethod
    def _check_cookies(cls, cookies: tuple[str, ...]) -> tuple[str, ...]:
        if not all(re.fullmatch(f"{_TOKEN}={_VALUE}", cookie) for cookie in cookies):
            raise ValueError("write it as 'name=value', in printable ASCII")
        return cookies

    @field_validator("user_agents", "contact")
    @classmethod
    def _check_agents(cls, value: Any) -> Any:
        texts = [value] if isinstance(value, str) else value or ()
        if not all(text.strip() and re.fullmatch(_VALUE, text) for text in texts):
            raise ValueError("use printable ASCII text")
        return value

    @field_validator("proxy")
    @classmethod
    def _check_proxy(cls, proxy: str | None) -> str | None:
        if proxy and not re.fullmatch(r"https?://(\S+@)?([\w.-]+|\[[\w:.]+\])(:\d{1,5})?/?", proxy):
            raise ValueError("write it as http://HOST:PORT or http://USER:PASSWORD@HOST:PORT")
        return proxy

    @field_validator("include_paths", "exclude_paths")
    @classmethod
    def _check_globs(cls, globs: tuple[str, ...]) -> tuple[str, ...]:
        for glob in globs:
            if not glob.startswith(("/", "**")):
                raise ValueError(f"{glob!r} must match a whole path: start it with / or **/")
        return globs

    @field_validator("include_tags", "exclude_tags")
    @classmethod
    def _check_selectors(cls, selectors: tuple[str, ...]) -> tuple[str, ...]:
        for selector in selectors:
            import turbohtml

            try:
                turbohtml.parse("").select(selector)
            except ValueError:
                raise ValueError(f"{selector!r} is not a CSS selector") from None
        return selectors

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.topic is not None and not any(map(str.isalnum, self.topic)):
            raise ValueError("`topic` must hold at least one word")
        if self.topic is None:
            if self.strategy == "best-first":
                raise ValueError("`strategy` best-first needs `topic`")
            if self.min_relevance is not None:
                raise ValueError("`min_relevance` needs `topic`")
        if (self.extract_schema is not None or self.extract_prompt) and not self.extract_model:
            raise ValueError("`extract_schema` and `extract_prompt` need `extract_model`")
        if self.extract_model and self.extract_schema is None and not self.extract_prompt:
            raise ValueError("`extract_model` needs `extract_schema` or `extract_prompt`")
        return self

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate, or raise a one-line UsageError that names the option."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise UsageError(describe(error)) from None

    def stored(self) -> dict[str, Any]:
        """The crawl options as Redis holds them, secrets included.

        An added option is left out while it asks for nothing new, so that older workers can serve the crawl.
        """
        values = self.model_dump(mode="json", include=set(Options.model_fields))
        for name, before in _values_before().items():
            if values[name] == before:
                del values[name]
        return values

    @staticmethod
    def from_stored(stored: str | bytes | Mapping[str, Any]) -> "Options":
        """The options of a crawl in Redis or in a checkpoint, under the rules that it started with."""
        values = dict(stored) if isinstance(stored, Mapping) else orjson.loads(stored)
        try:
            return Options.model_validate(_values_before() | values)
        except ValidationError as error:
            raise ReleaseTooOld(
                f"Tiptoe {__version__} is too old for this crawl, which uses {_unknown(error)}: upgrade it"
            ) from None

    def named(self) -> dict[str, Any]:
        """The crawl options that were given rather than left at their defaults."""
        return self.model_dump(mode="json", include=set(Options.model_fields), exclude_unset=True)

    def public(self) -> dict[str, Any]:
        """Every crawl option that may be shown."""
        return self.model_dump(mode="json", include=set(Options.model_fields) - tagged(SECRET))

    def secret_headers(self) -> dict[str, str]:
        """The headers and cookies for the seeds' own origins, under lower-case names."""
        fields: dict[str, str] = {}
        for header in (*self.headers, *(f"Cookie: {cookie}" for cookie in self.cookies)):
            name, _, value = header.partition(":")
            name, joiner = name.lower(), "; " if name.lower() == "cookie" else ", "
            fields[name] = fields[name] + joiner + value.strip() if name in fields else value.strip()
        return fields

    def changed_by(self, later: "Options") -> "Options":
        """These options with those that a later call names, if earlier results stay consistent."""
        current, named = self.model_dump(mode="json"), later.named()
        for name, value in named.items():
            if value != current[name] and name not in tagged(ADJUSTABLE):
                raise UsageError(
                    f"`{name}` cannot change once a crawl has started (it is {current[name]!r}): "
                    "leave it out, or start a new crawl"
                )
        return Options.parse(current | named)


def tagged(tag: Tag) -> set[str]:
    """The names of the options that carry `tag`."""
    return {name for name, field in Options.model_fields.items() if tag in field.metadata}


def _values_before() -> dict[str, Any]:
    return {
        name: tag.before
        for name, field in Options.model_fields.items()
        for tag in field.metadata
        if isinstance(tag, Added)
    }


def _unknown(error: ValidationError) -> str:
    """What it is in stored options that this release does not know."""
    problem = error.errors()[0]
    if not problem["loc"]:
        return f"options that it cannot combine ({describe(error)})"
    name = problem["loc"][0]
    if problem["type"] == "extra_forbidden":
        return f"the option {name!r}"
    if name in tagged(SECRET):
        return f"a new kind of value for `{name}`"
    return f"the value {problem['input']!r:.100} for `{name}`"


def describe(error: ValidationError) -> str:
    """The first problem as one line. It never quotes the value, which may be a secret."""
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        message = "there is no such option"
    if not problem["loc"] or isinstance(problem.get("ctx", {}).get("error"), UsageError):
        return message
    return f"`{problem['loc'][0]}`: {message}"
