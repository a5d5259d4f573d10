"""The reader of EPUB. Its chapters are XHTML already, so they are joined in their reading order."""

import zipfile
from urllib.parse import unquote, urldefrag, urljoin

from turbohtml import Text

from crawler.content import web_page
from crawler.content.document import Document
from crawler.content.documents import package
from crawler.content.documents.assembly import assemble
from crawler.content.readers import Unreadable

_ON_THE_WEB = ("http://", "https://", "mailto:")
_CONTAINER = "META-INF/container.xml"
_LONGEST_CSS = 200_000


def read(body: bytes, content_type: str, url: str) -> Document:
    with package.opened(body) as archive:
        contents_name = _contents_name(archive)
        contents = package.parse(archive.read(contents_name))
        names = _chapter_names(contents, contents_name)
        if not _encrypted_names(archive).isdisjoint(names):
            raise Unreadable("it is encrypted, with DRM")
        html = "".join(_chapter_html(archive.read(name), url) for name in names)
        html += f"<style>{_style_sheets(archive, contents, contents_name)}</style>"
    document = assemble(html, package.properties_in(contents), url, "application/epub+zip")
    if not any(section.text.strip() for section in document.tree.select("body > section")):
        raise Unreadable("it has no text: its pages are pictures or blank")
    return document


def _contents_name(archive: zipfile.ZipFile) -> str:
    """The part that lists the others. Some books are zipped together with their folder."""
    container = min(
        (name for name in archive.namelist() if name.endswith(_CONTAINER)), key=len, default=_CONTAINER
    )
    root_file = package.parse(archive.read(container)).find(".//{*}rootfile")
    return container.removesuffix(_CONTAINER) + package.attribute(root_file, "full-path")


def _chapter_names(contents: package.XmlElement, contents_name: str) -> list[str]:
    hrefs = {
        item.get("id"): item.get("href", "")
        for item in contents.iter("{*}item")
        if "html" in item.get("media-type", "")
    }
    spine = [reference.get("idref") for reference in contents.iter("{*}itemref")]
    files = (urldefrag(urljoin(contents_name, hrefs[each])).url for each in spine if each in hrefs)
    return list(dict.fromkeys(map(unquote, files)))  # some books list each section of a file


def _style_sheets(archive: zipfile.ZipFile, contents: package.XmlElement, contents_name: str) -> str:
    """The book's own CSS, which may be all that raises an exponent or gives a list letters."""
    sheets = [item for item in contents.iter("{*}item") if item.get("media-type") == "text/css"]
    css, present = b"", set(archive.namelist())
    for name in dict.fromkeys(unquote(urljoin(contents_name, item.get("href", ""))) for item in sheets):
        if name in present and len(css) + archive.getinfo(name).file_size <= _LONGEST_CSS:
            css += archive.read(name) + b"\n"
    return css.decode(errors="replace").replace("<", " ")


def _encrypted_names(archive: zipfile.ZipFile) -> set[str]:
    """Books without DRM list their fonts here too."""
    if "META-INF/encryption.xml" not in archive.namelist():
        return set()
    listing = package.parse(archive.read("META-INF/encryption.xml"))
    return {unquote(each.get("URI", "")) for each in listing.iter("{*}CipherReference")}


def _chapter_html(xhtml: bytes, url: str) -> str:
    """A chapter's body. What points at the book's other parts is unlinked, since they have no URL."""
    body = web_page.read(xhtml, "application/xhtml+xml", url).tree.select_one("body")
    if body is None:
        return ""
    body.remove("script, style, iframe, area, base, meta")
    for image in body.select("img"):
        if not (image.attr("src") or "").startswith(_ON_THE_WEB):
            image.replace_with(Text(image.attr("alt") or ""))
    for link in body.select("a[href]"):
        if not (link.attr("href") or "").startswith(_ON_THE_WEB):
            del link.attrs["href"]
    return f"<section>{body.inner_html}</section>"
