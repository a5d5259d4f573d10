"""A site whose pages are for members, with a login form that has a hidden field."""

import secrets
from urllib.parse import parse_qs

from tests.support.site import Reply, html, redirect, status

PASSWORD = "sésame & 4711-xyzzy"
FORM = """<form method=post action="{action}"><input type=hidden name=csrf value="{csrf}">
<input name=user><input type=password name=password><button name=go value=1>Go</button></form>"""
LOGIN_PAGE = "<title>Log in | Club</title>" + FORM
WALLS = {
    "redirect": lambda path: redirect(f"/login?next={path}"),
    "form": lambda path: Reply("<title>Club</title><h1>Permission Denied</h1>" + FORM),
    "words": lambda path: Reply("<h1>Permission Denied</h1><p>Perhaps you forgot to log in to the club?</p>"),
    "403": lambda path: status(403),
}


class Members:
    """/0 links to the other pages. A session ends after `lasts` pages."""

    def __init__(self, site, *, pages=6, wall="redirect", lasts=10**6):
        self.site, self.wall, self.lasts = site, WALLS[wall], lasts
        self.paths = [f"/{number}" for number in range(pages)]
        self.forbidden, self.public = set(), set()
        self.left, self.issued, self.submissions = {}, [], 0
        self.action = "/login"
        site.fallback, site["/login"] = self._page, self._login

    def options(self, password=PASSWORD):
        return {"login_url": self.site.url("/login"), "login_fields": {"user": "ann", "password": password}}

    def new_session(self):
        self.issued.append(session := secrets.token_hex(12))
        self.left[session] = self.lasts
        return session

    @staticmethod
    def cookies(hit):
        pairs = (pair.strip().partition("=") for pair in hit.headers.get("cookie", "").split(";"))
        return {name: value for name, _, value in pairs}

    async def _login(self, hit):
        if hit.method == "POST":
            self.submissions += 1
            fields = parse_qs((await hit.reader.readexactly(int(hit.headers["content-length"]))).decode())
            csrf = self.cookies(hit).get("csrf")
            if fields == {"csrf": [csrf], "user": ["ann"], "password": [PASSWORD], "go": ["1"]}:
                return redirect("/home", Set_Cookie=f"sid={self.new_session()}; Path=/; HttpOnly")
        self.issued.append(csrf := secrets.token_hex(12))
        page = LOGIN_PAGE.format(action=self.action, csrf=csrf)
        return Reply(page, headers={"Set-Cookie": f"csrf={csrf}"}, content_type="text/html; charset=utf-8")

    async def _page(self, hit):
        if hit.path.startswith("/login?"):
            return await self._login(hit)
        session = self.cookies(hit).get("sid")
        if hit.path not in self.paths:
            return status(404)
        if hit.path not in self.public:
            if hit.path in self.forbidden or not self.left.get(session):
                return self.wall(hit.path)
            self.left[session] -= 1
        return html(*self.paths, title=hit.path, text=f"Minutes of meeting {hit.path}")
