"""Finding a page's login form, and filling it in."""

from collections.abc import Collection, Mapping
from typing import NamedTuple
from urllib.parse import urlencode

import turbohtml
import webencodings

from crawler.content.document import Document

PASSWORD_INPUT = "input[type=password i]"
_TYPED_INPUT = "input:is(:not([type]), [type=text i], [type=email i], [type=tel i])"
_SUBMIT_BUTTON = "input[type=submit i], button:is(:not([type]), [type=submit i])"
_MOST_TYPED_INPUTS = 3


class LoginForm(NamedTuple):
    action: str
    """The URL that it is sent to, or empty if it is not sent by POST to an http(s) URL."""
    names: list[str]
    """Of all its controls."""
    password_name: str
    defaults: list[tuple[str, str]]
    """What it sends if nothing is typed, hidden fields included."""
    encoding: str

    def body(self, given: Mapping[str, str]) -> bytes:
        pairs = [(name, value) for name, value in self.defaults if name not in given] + list(given.items())
        codec = (webencodings.lookup(self.encoding) or webencodings.UTF8).codec_info.name
        codec = "utf-8" if codec.startswith("utf") else codec
        return urlencode(pairs, encoding=codec, errors="xmlcharrefreplace").encode()


def login_forms(document: Document) -> list[LoginForm]:
    """The forms that ask for one existing password and little else."""
    if not document.tree.select_one("input"):  # true of most pages, and the tree has an index of its tags
        return []
    found = []
    for form in document.tree.select("form"):
        passwords = form.select(PASSWORD_INPUT)
        if len(passwords) == 1 and len(form.select(_TYPED_INPUT)) <= _MOST_TYPED_INPUTS:
            found.append(_read(document, form, passwords[0]))
    return found


def best_form(document: Document, names: Collection[str]) -> LoginForm | None:
    """The login form that has most of these fields. Of a login and a sign-up form, it is the shorter."""
    forms = login_forms(document)
    return max(forms, key=lambda form: (len(set(form.names) & set(names)), -len(form.names)), default=None)


def _read(document: Document, form: turbohtml.Element, password: turbohtml.Element) -> LoginForm:
    defaults = list(form.form_data())
    if (button := form.select_one(_SUBMIT_BUTTON)) and (name := button.attr("name")):
        defaults.append((name, button.attr("value") or ""))  # Enter presses the first button
    written = (form.attr("action") or "").strip()
    action = (document.resolve(written) if written else document.url) or ""
    is_posted = (form.attr("method") or "").strip().lower() == "post"
    return LoginForm(
        action=action.partition("#")[0] if is_posted else "",
        names=[name for control in form.select("[name]") if (name := control.attr("name"))],
        password_name=password.attr("name") or "",
        defaults=defaults,
        encoding=document.encoding,
    )
