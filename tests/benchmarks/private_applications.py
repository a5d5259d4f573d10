"""Live applications behind a login: Django's admin, and DokuWiki with every page closed to visitors.

Each gives its `Application`, the fields of its login, and a function that reads all that it has stored, so
that a crawl can be shown to have changed nothing.
"""

import contextlib
import hashlib
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass

from tests.benchmarks import applications
from tests.benchmarks.applications import TOPICS, Application, _run, _server

PASSWORD = "low tide at six & 7"
_DJANGO_CONTENT = """
from django.contrib.auth.models import Group, User
User.objects.create_superuser("keeper", password={password!r})
for name in {topics!r}:
    Group.objects.create(name=name)
    User.objects.create(username=name)
"""


@dataclass
class PrivateApplication:
    application: Application
    login_url: str
    login_fields: dict[str, str]
    content: Callable[[], object]


@contextlib.contextmanager
def django_admin(site, folder):
    """A new project's admin, with eight groups and nine users. Its pages are all `noindex, nofollow`."""

    def manage(*arguments):
        return ["django-admin", *arguments, "--settings=shore.settings", f"--pythonpath={folder}"]

    def query(*statements):
        with contextlib.closing(sqlite3.connect(folder / "db.sqlite3")) as database, database:
            return [database.execute(statement).fetchall() for statement in statements]

    def content():
        tables = ("auth_group", "auth_user_groups", "django_admin_log")
        return query("SELECT username, password FROM auth_user", *(f"SELECT * FROM {t}" for t in tables))

    _run("django-admin", "startproject", "shore", folder)
    _run(*manage("migrate"))
    _run(*manage("shell", "-c", _DJANGO_CONTENT.format(password=PASSWORD, topics=TOPICS)))
    paths = ["", "auth/", "auth/group/", "auth/user/"]
    paths += [f"auth/group/{n}/change/" for n in range(1, 9)] + [
        f"auth/user/{n}/change/" for n in range(1, 10)
    ]
    with _server(site, lambda port: manage("runserver", "--noreload", f"127.0.0.1:{port}")):
        yield PrivateApplication(
            Application(
                site, site.url("/admin/"), {path: f"/admin/{path}" for path in paths}, is_nofollow=True
            ),
            site.url("/admin/login/"),
            {"username": "keeper", "password": PASSWORD},
            content,
        )


@contextlib.contextmanager
def private_dokuwiki(site, folder):
    """Debian's four pages, for one user who may also edit and delete them."""

    def content():
        files = [*(folder / "data/pages").rglob("*.txt"), *(folder / "data/meta").rglob("*.mlist")]
        files += [*(folder / "data/locks").glob("*.lock"), folder / "conf/users.auth.php"]
        return {path: path.read_bytes() for path in files}

    with applications.dokuwiki(site, folder) as application:
        with (folder / "conf/local.php").open("a") as settings:
            settings.write(" $conf['useacl'] = 1; $conf['subscribers'] = 1; $conf['superuser'] = '@admin';")
        digest = hashlib.md5(PASSWORD.encode()).hexdigest()
        (folder / "conf/users.auth.php").write_text(f"keeper:{digest}:Keeper:k@example.com:user\n")
        (folder / "conf/acl.auth.php").write_text("*\t@ALL\t0\n*\t@user\t16\n")
        login_url = site.url("/doku.php?do=login")
        yield PrivateApplication(application, login_url, {"u": "keeper", "p": PASSWORD}, content)


APPLICATIONS = {each.__name__: each for each in (django_admin, private_dokuwiki)}
