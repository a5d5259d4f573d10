"""The names under which the page path still imports these."""

from crawler.content.document import Document
from crawler.content.links import anchor_texts
from crawler.formats.render import markdown_of_document
from crawler.model.options import Options

__all__ = ["anchor_texts", "render"]


def render(document: Document, options: Options) -> dict[str, str]:
    return {"markdown": markdown_of_document(document, options)}
