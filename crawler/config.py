"""A whole job: a crawl's options, its seeds, and how this one run is carried out."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any

import orjson
from pydantic import Field, field_validator

from crawler.errors import UsageError
from crawler.limits import CACHE_BYTES
from crawler.model.options import Options
from crawler.model.options.group import Heading
from crawler.model.options.tags import MAP, SCRAPE, SERVE
from crawler.urls.seeds import parse_seed

DEFAULT_OUTPUT_DIR = Path("crawl-output")
DEFAULT_REDIS = "redis://localhost:6379"


class Config(Options):
    """The fields added here belong to one run on one machine. They are not stored with the crawl."""

    heading = Heading.RUN

    seeds: tuple[str, ...] = ()
    """A URL to start from. example.com means https://example.com/."""
    seeds_file: Path | None = None
    """A file of seeds: one a line, or a CSV or TSV. - is standard input."""
    output_dir: Annotated[Path | None, SERVE] = None
    """The output folder, by default ./crawl-output."""
    redis: Annotated[str | None, SCRAPE, MAP, SERVE] = Field(
        default_factory=lambda: os.environ.get("CRAWLER_REDIS_URL") or None, repr=False
    )
    """The Redis server's URL. Also CRAWLER_REDIS_URL."""
    workers: Annotated[Annotated[int, Field(ge=1, le=1024)] | None, SERVE] = None
    """Worker processes, by default one a core."""
    concurrency: Annotated[int, Field(ge=1, le=10_000), SERVE] = 256
    """Requests at once in each worker."""
    since: Path | None = None
    """An earlier output folder to recrawl, asking only for what has changed."""
    cache: Annotated[Path | None, SCRAPE, MAP, SERVE] = None
    """A folder for an HTTP cache (RFC 9111)."""
    cache_max_bytes: Annotated[int, Field(ge=1), SCRAPE, MAP, SERVE] = CACHE_BYTES
    """The size of that cache. What was used least recently goes first."""
    compress: Annotated[bool, SERVE] = False
    """Write zstd-compressed, numbered parts."""
    rotate_bytes: Annotated[Annotated[int, Field(ge=1)] | None, SERVE] = None
    """Start a new numbered part at about this size."""
    resume: bool = False
    """Fail if there is nothing to resume, and let new seeds join a used folder."""
    retry_failed: bool = False
    """Queue again what was discarded for a passing cause."""
    plugins: Annotated[tuple[str, ...], SCRAPE, MAP, SERVE] = ()
    """module:name of a part to use in place of a default."""

    @field_validator("seeds")
    @classmethod
    def _resolve_seeds(cls, seeds: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(parse_seed, seeds))

    @field_validator("seeds_file", "output_dir", "since", "cache")
    @classmethod
    def _expand_home(cls, path: Path | None) -> Path | None:
        return path and Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises on an unknown user)

    @field_validator("extract_schema", mode="before")
    @classmethod
    def _read_schema(cls, schema: Any) -> Any:
        if not isinstance(schema, str | Path):
            return schema
        try:
            return orjson.loads(Path(schema).read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise ValueError(f"cannot read {schema}: {error.strerror}") from None
        except ValueError as error:
            raise ValueError(f"{schema} is not JSON in UTF-8: {error}") from None


def flag(name: str) -> str:
    """The command-line spelling of one of Config's fields."""
    singular = name.removesuffix("s") if Config.is_repeatable(name) else name
    return "--" + singular.replace("_", "-")


def read_config(path: Path) -> dict[str, Any]:
    """The values in a TOML file. Keys are spelled as fields or as flags: max_pages or max-pages."""
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"--config: cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"--config: {path} is not UTF-8: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"--config: {path} is not valid TOML: {error}") from None
    values: dict[str, Any] = {}
    by_flag = {flag(name): name for name in Config.model_fields} | {"--url": "seeds", "--urls": "seeds"}
    for key, value in table.items():
        name = by_flag.get("--" + key.replace("_", "-"), key.replace("-", "_"))
        if name not in Config.model_fields:
            raise UsageError(
                f"--config: {key!r} in {path} is not an option: `crawler crawl --help` lists them"
            )
        if name in values:
            raise UsageError(f"--config: {path} sets {name} twice")
        values[name] = value
    return values


def has_model() -> bool:
    """Whether this process has been told where a model is."""
    return bool(os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_KEY"))
