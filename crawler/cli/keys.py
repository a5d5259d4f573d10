"""`crawler keys`."""

import contextlib
from collections.abc import AsyncIterator
from typing import Annotated, Any

import orjson
from cyclopts import App, Parameter, validators

from crawler.api.backend import check_folder
from crawler.cli import display
from crawler.cli.connect import connect
from crawler.cli.flags import configure, with_flags
from crawler.config import DEFAULT_REDIS
from crawler.errors import printable
from crawler.frontier.accounts import MOST_CREDITS, Account, Accounts
from crawler.frontier.connection import RedisClient
from crawler.local.folder import STATE_DIR, disk_error

keys_command = App(name="keys", help="Manage API keys and their credits. -o DIR reaches `serve -o DIR`.")
_REACH = ("redis", "output_dir")
_CREDITS = Parameter(validator=validators.Number(gte=0, lte=MOST_CREDITS))


@contextlib.asynccontextmanager
async def _accounts(given: dict[str, Any], *, creating: bool = False) -> AsyncIterator[Accounts]:
    """Those of the Redis that `serve` would use with the same flags and environment."""
    config = configure(given)
    if config.redis:
        config = configure({"redis": config.redis})
    elif creating and (folder := config.output_dir):  # so that a server can have a key from its first moment
        check_folder(folder)
        try:
            (folder / STATE_DIR).mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise disk_error(folder, error) from None
    async with connect(config) as server:
        yield Accounts(server)


def _where(given: dict[str, Any]) -> str:
    """A key made in the wrong Redis leaves the server open, so the reply says which it was."""
    config = configure(given)
    if config.output_dir and not config.redis:
        return f"`serve -o {config.output_dir}`"
    return f"the Redis at {RedisClient(config.redis or DEFAULT_REDIS)}"


def _balance(account: Account) -> str:
    if account.revoked:
        return "revoked"
    return "unlimited" if account.credits is None else display.counted(account.credits, "credit")


@keys_command.command(name="create", sort_key=0)
@with_flags(*_REACH)
async def create(*, credits: Annotated[int | None, _CREDITS] = None, name: str = "", **given: Any) -> None:
    """Print a new key. From then on the server needs a key from every caller.

    Parameters
    ----------
    credits
        How many pages it may store. Without this it is unlimited.
    name
        A label for the list.
    """
    async with _accounts(given, creating=True) as accounts:
        label = printable(name.encode(errors="replace").decode())
        key, account = await accounts.create(credits=credits, name=label)
    display.say(f"Created key {account.id} ({_balance(account)}) for {_where(given)}. It is shown only once.")
    display.show(key)


@keys_command.command(name="list", sort_key=1)
@with_flags(*_REACH)
async def list_keys(*, json: bool = False, **given: Any) -> None:
    """Show each key's id, age, credits and name.

    Parameters
    ----------
    json
        Print JSON.
    """
    async with _accounts(given) as accounts:
        found = await accounts.all()
    if json:
        print(orjson.dumps(found).decode())
    elif not found:
        display.say("There are no keys: `crawler keys create` makes one.")
    else:
        display.show(*(f"{a.id}  {a.created_at[:10]}  {_balance(a):<18}  {a.name}".rstrip() for a in found))


@keys_command.command(name="add-credits", sort_key=2)
@with_flags(*_REACH)
async def add_credits(key: str, credits: Annotated[int, _CREDITS], **given: Any) -> None:
    """Top a key up. Its crawls that ran out of credits go on.

    Parameters
    ----------
    key
        The key, or its id.
    credits
        How many to add.
    """
    async with _accounts(given) as accounts:
        account = await accounts.add_credits(key, credits)
    display.say(f"Key {account.id} has {_balance(account)}.")


@keys_command.command(name="revoke", sort_key=3)
@with_flags(*_REACH)
async def revoke(key: str, **given: Any) -> None:
    """End a key for good, and cancel its crawls. Their files are kept.

    Parameters
    ----------
    key
        The key, or its id.
    """
    async with _accounts(given) as accounts:
        account = await accounts.revoke(key)
    display.say(f"Revoked key {account.id} and cancelled its crawls.")
