"""Live applications that the rules for choosing pages were not tuned on.

They need Debian's `gitweb libcgi-pm-perl`, and PyPI's `Trac` and `roundup` on the PATH.
"""

import contextlib
import sqlite3

from tests.benchmarks.applications import TOPICS, Application, _cgi, _git_repository, _prose, _run, _server


@contextlib.contextmanager
def trac(site, folder):
    """Nine wiki pages, eight tickets and four milestones. It marks its own manual `noindex, nofollow`."""
    project = folder / "shore"
    _run("trac-admin", project, "initenv", "Shore", "sqlite:db/trac.db")
    (folder / "pages").mkdir()
    names = [f"About{topic.title()}" for topic in TOPICS]
    for name, topic in zip(names, TOPICS, strict=True):
        (folder / "pages" / name).write_text(_prose(topic))
    _run("trac-admin", project, "wiki", "load", folder / "pages")
    with contextlib.closing(sqlite3.connect(project / "db/trac.db")) as database, database:
        database.executemany(
            "INSERT INTO ticket (type, time, changetime, component, priority, owner, reporter, milestone,"
            " status, summary, description)"
            " VALUES ('task', 1, 1, 'component1', 'major', 'keeper', 'keeper', 'milestone1', 'new', ?, ?)",
            [(f"Count the {topic}", _prose(topic)) for topic in TOPICS],
        )
        database.execute("UPDATE wiki SET author = 'keeper' WHERE name LIKE 'About%'")
        database.execute(
            "UPDATE wiki SET author = 'keeper', text = ? WHERE name = 'WikiStart'", [" ".join(names)]
        )
    wanted = {name: f"/wiki/{name}" for name in names} | {"WikiStart": "/(wiki(/WikiStart)?)?"}
    wanted |= {f"ticket {n}": f"/ticket/{n}" for n in range(1, 9)}
    wanted |= {f"milestone {n}": f"/milestone/milestone{n}" for n in range(1, 5)}
    with _server(site, lambda port: ["tracd", "-s", "-b", "127.0.0.1", "-p", str(port), project]):
        yield Application(site, site.url(), wanted)


@contextlib.contextmanager
def gitweb(site, folder):
    """A repository of eight commits. Its files and commits are wanted. Every page says `nofollow`."""
    commits = _git_repository(folder / "shore")
    (folder / "gitweb.conf").write_text(f"$projectroot = '{folder}'; 1;")
    site.fallback = _cgi("/usr/share/gitweb/gitweb.cgi", {"GITWEB_CONFIG": f"{folder}/gitweb.conf"})
    wanted = {topic: rf".*a=blob;f=notes/{topic}\.c.*" for topic in TOPICS}
    wanted |= {name: rf".*a=commit(diff)?;h={name}" for name in commits}
    yield Application(site, site.url(), wanted, most_requests=1000, is_nofollow=True)


@contextlib.contextmanager
def roundup(site, folder):
    """The classic tracker, with eight issues."""
    admin = ("roundup-admin", "-i", folder / "shore")
    settings = f"tracker_web={site.url('/shore/')},mail_domain=example.com,mail_host=localhost"
    _run(*admin, "install", "classic", "sqlite", f"{settings},mail_debug={folder}/mail")
    _run(*admin, "initialise", "a long enough password")
    for number, topic in enumerate(TOPICS, 1):
        _run(*admin, "create", "msg", f"content={_prose(topic)}", "author=admin", "date=2020-01-01")
        _run(*admin, "create", "issue", f"title=Count the {topic}", "priority=bug", f"messages={number}")
    wanted = {f"issue {n}": rf"/shore/issue{n}" for n in range(1, 9)} | {"index": "/shore/"}
    server = ["roundup-server", "-n", "127.0.0.1", "-t", "none", "-u", "nobody"]
    _run("chmod", "-R", "a+rwX", folder)
    with _server(site, lambda port: [*server, "-p", str(port), f"shore={folder}/shore"]):
        yield Application(site, site.url("/shore/"), wanted)


APPLICATIONS = {each.__name__: each for each in (trac, gitweb, roundup)}
