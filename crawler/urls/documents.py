"""What a URL says about the document behind it."""

from urllib.parse import unquote

from crawler.urls.parts import path_of, site_of

DOCUMENT_EXTENSIONS = frozenset(
    ("pdf", "doc", "docx", "ppt", "pptx", "xls", "xlsx", "odt", "odp", "ods", "rtf", "epub")
)
MARKDOWN_EXTENSIONS = ("md", "markdown", "mdx")
TEXT_EXTENSIONS = ("txt", "text", "rst")

_SOURCE_ENDINGS = tuple(f".{extension}" for extension in (*MARKDOWN_EXTENSIONS, "rst", "rst.txt", "md.txt"))
_SOURCE_FOLDERS = ("/raw", "/md", "/markdown", "/source", "/src")


def file_name_of(url: str) -> str:
    return unquote(path_of(url).rpartition("/")[2])


def extension_of(url: str) -> str:
    """In lower case, without its dot. Empty if there is none."""
    _, dot, extension = file_name_of(url).rpartition(".")
    return extension.lower() if dot else ""


def is_llms_txt(url: str) -> bool:
    """Whether it is a site's summary or copy of itself for language models, which is Markdown."""
    return path_of(url).endswith(("/llms.txt", "/llms-full.txt", "/llms-small.txt"))


def is_copy_of_pages(url: str) -> bool:
    """Whether the URL alone shows that it repeats a site's pages. Sphinx keeps their sources in _sources/."""
    if "/_sources/" in url and extension_of(url) in (*TEXT_EXTENSIONS, *MARKDOWN_EXTENSIONS):
        return True
    return "/llms" in url and is_llms_txt(url)


def is_source_of(url: str, page_url: str) -> bool:
    """Whether a link on a web page leads to that page's own source, as from /guide/ to /guide.md."""
    address = url.partition("?")[0]
    if not address.endswith(_SOURCE_ENDINGS):
        return False
    ending = max((each for each in _SOURCE_ENDINGS if address.endswith(each)), key=len)
    source, page = _stem(path_of(address).removesuffix(ending)), _stem(path_of(page_url))
    if site_of(url).host != site_of(page_url).host:
        return False
    return source == page or (bool(page) and source.removesuffix(page) in _SOURCE_FOLDERS)


def _stem(path: str) -> str:
    """What /guide, /guide/, /guide.html and /guide/index.html have in common."""
    return path.removesuffix(".html").removesuffix(".htm").removesuffix("/index").rstrip("/")
