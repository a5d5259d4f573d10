"""Live applications that the rules for choosing pages were not tuned on.

`scripts/benchmark live` installs what they need.
"""

import contextlib
import getpass
import json
import shutil
import subprocess
import time

from tests.benchmarks.applications import (
    TOPICS,
    Application,
    _cgi,
    _git_repository,
    _php,
    _prose,
    _run,
    _server,
)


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


_WORDPRESS_SETTINGS = """<?php
define('DB_NAME', 'shore'); define('DB_USER', 'root'); define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:{socket}'); define('WP_HOME', '{home}'); define('WP_SITEURL', '{home}');
define('WP_HTTP_BLOCK_EXTERNAL', true); define('DISABLE_WP_CRON', true);
define('WP_DEFAULT_THEME', 'twentytwentyone');
$table_prefix = 'wp_';
function wp_mail() {{ return true; }}
require_once __DIR__ . '/wp-settings.php';
"""
_WORDPRESS_CONTENT = """
define('WP_INSTALLING', true);
require 'wp-load.php';
require 'wp-admin/includes/upgrade.php';
add_filter('pre_http_request', fn() => new WP_Error('offline'));
wp_install('Shore', 'keeper', 'k@example.com', true, '', 'a long enough password');
foreach (json_decode($argv[1]) as $n => [$title, $text, $topic]) {
    $post = wp_insert_post([
        'post_title' => $title, 'post_content' => $text, 'post_status' => 'publish', 'post_author' => 1,
        'post_date' => sprintf('2020-%02d-%02d 12:00:00', $n % 6 + 1, $n + 1), 'tags_input' => [$topic],
    ]);
    foreach (['Seen there too.', 'Not this year.'] as $remark) {
        wp_insert_comment(['comment_post_ID' => $post, 'comment_content' => $remark]);
    }
    echo "$post\\n";
}
"""


@contextlib.contextmanager
def _database(folder):
    """A MariaDB server with an empty database. Gives the path of its socket."""
    socket = folder / "socket"
    settings = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
    _run("mariadb-install-db", *settings, "--skip-test-db")
    (folder / "data/shore").mkdir()
    command = ["mariadbd", *settings, f"--socket={socket}", "--skip-networking", "--skip-grant-tables"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None and not socket.exists():
                time.sleep(0.05)
            yield socket
        finally:
            process.terminate()


@contextlib.contextmanager
def wordpress(site, folder):
    """A new blog with 24 more posts, each with a tag and two comments. Its URLs are all queries."""
    root = folder / "blog"
    shutil.copytree("/usr/share/wordpress", root, ignore_dangling_symlinks=True)
    posts = [
        (f"{topic.title()} in {season}", f"{_prose(topic)} Notes from {season}.", topic)
        for topic in TOPICS
        for season in ("spring", "summer", "autumn")
    ]
    with _database(folder) as socket:
        (root / "wp-config.php").write_text(_WORDPRESS_SETTINGS.format(socket=socket, home=site.url("")))
        numbers = _run("php", "-r", _WORDPRESS_CONTENT, json.dumps(posts), cwd=root).split()
        wanted = {f"post {n}": rf"/\?p={n}" for n in ["1", *numbers]} | {"home": "/"}
        with _server(site, _php(root)):
            yield Application(site, site.url(), wanted)


APPLICATIONS = {each.__name__: each for each in (gitweb, roundup, wordpress)}
