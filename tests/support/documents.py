"""Small documents of each kind."""

import io
import tarfile
import zipfile
from pathlib import Path

import pypdf

_OFFICE = "http://schemas.openxmlformats.org"
_RELATION = f"{_OFFICE}/officeDocument/2006/relationships"
WORD_SPACES = (
    f'xmlns:w="{_OFFICE}/wordprocessingml/2006/main" xmlns:r="{_RELATION}" '
    f'xmlns:wp="{_OFFICE}/drawingml/2006/wordprocessingDrawing" xmlns:c="{_OFFICE}/drawingml/2006/chart" '
    'xmlns:v="urn:schemas-microsoft-com:vml"'
)
_DUBLIN_CORE = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
_PROPERTIES = "<dc:title>Tide tables</dc:title><dc:creator>Harbour Office</dc:creator>"


def files_in(name):
    """The files of an archive in tests/content, by name."""
    with tarfile.open(Path(__file__).parents[1] / "content" / name) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def pdf(*pages, link=None, info=b"/Title (Tide tables) /Author (Harbour Office)"):
    """Each page is one line of text. The first may have a link, on a spot where there is no text."""
    return pdf_with_fonts(*(f"/F 11 Tf 72 400 Td ({text}) Tj" for text in pages), link=link, info=info)


def _pdf_stream(content):
    return b"<< /Length %d >>\nstream\n%b\nendstream" % (len(content), content)


def _pdf_characters(*ranges):
    """A font's table of the characters that its codes stand for."""
    listed = b"%d beginbfrange %b endbfrange" % (len(ranges), b" ".join(ranges))
    return _pdf_stream(b"begincmap 1 begincodespacerange <00> <FF> endcodespacerange %b endcmap" % listed)


def pdf_with_fonts(*pages, link=None, info=b""):
    """Each page is operators of text. As in Word's files, the fonts of symbols give private characters."""
    font = b"/%b << /Type /Font /Subtype /Type1 /BaseFont /%b %b >> "
    fonts = [
        font % (b"Bold", b"Helvetica-Bold", b""),
        font % (b"Italic", b"Helvetica-Oblique", b""),
        font % (b"Courier", b"Courier", b""),
        font % (b"Soft", b"Arial", b"/Encoding /WinAnsiEncoding /ToUnicode 6 0 R"),
        font
        % (b"Kana", b"Mincho", b"/ToUnicode 8 0 R /FirstChar 32 /Widths [%b]" % (b"700 500 600 600 " * 24)),
        font % (b"Symbol", b"SymbolMT", b"/ToUnicode 5 0 R"),
        font % (b"Wingdings", b"ABCDEE+Wingdings-Regular", b"/ToUnicode 5 0 R"),
    ]
    annotation = b"<< /Subtype /Link /Rect [0 0 9 9] /A << /S /URI /URI (%b) >> >>" % (link or "").encode()
    kids = b" ".join(b"%d 0 R" % (9 + 2 * index) for index in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R /Lang (en-GB) >>",
        b"<< /Type /Pages /Count %d /Kids [%b] >>" % (len(pages), kids),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        b"<< %b /CreationDate (D:20240305120000Z) >>" % info,
        _pdf_characters(b"<20> <FF> <F020>"),
        _pdf_characters(b"<20> <FD> <0020>", b"<FE> <FE> <019F>"),
        b"<< /F 3 0 R %b>>" % b"".join(fonts),
        _pdf_characters(b"<61> <7A> <3061>"),
    ]
    for index, operators in enumerate(pages):
        objects += [
            b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font 7 0 R >> "
            b"/Contents %d 0 R /Annots [%b] >>" % (10 + 2 * index, annotation if link and not index else b""),
            _pdf_stream(b"BT %b ET" % operators.encode()),
        ]
    body, table = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    size = len(objects) + 1
    trailer = b"trailer\n<< /Size %d /Root 1 0 R /Info 4 0 R >>\nstartxref\n%d\n" % (size, len(body))
    return body + b"xref\n0 %d\n" % size + table + trailer + b"%%EOF\n"


def encrypted(body, password):
    writer, file = pypdf.PdfWriter(clone_from=io.BytesIO(body)), io.BytesIO()
    writer.encrypt(password, "the owner's")
    writer.write(file)
    return file.getvalue()


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():
            method = zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def _relations(**targets):
    items = "".join(
        f'<Relationship Id="{kind}" Type="{_RELATION}/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if kind == "hyperlink" else "/>")
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{items}</Relationships>'


def _office(main, kind, parts, **targets):
    folder, name = main.split("/")
    main_type = f"application/vnd.openxmlformats-officedocument.{kind}.main+xml"
    common = {
        "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types">'
        f'<Override PartName="/{main}" ContentType="{main_type}"/></Types>',
        "_rels/.rels": _relations(officeDocument=main),
        "docProps/core.xml": f"<coreProperties {_DUBLIN_CORE}>{_PROPERTIES}</coreProperties>",
        f"{folder}/_rels/{name}.rels": _relations(**targets),
    }
    return zipped(common | parts)


def word(body, parts=None, **targets):
    """A .docx file with this XML as its body. `targets` are relationships, whose types are their ids."""
    document = f"<w:document {WORD_SPACES}><w:body>{body}</w:body></w:document>"
    main = "word/document.xml"
    return _office(main, "wordprocessingml.document", {main: document} | (parts or {}), **targets)


def docx(text, link="https://site.test/more"):
    """The text, 2 to the 32nd, and a link."""
    return word(
        f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p><w:p><w:r><w:t>2</w:t></w:r>"
        '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>32</w:t></w:r></w:p>'
        '<w:p><w:hyperlink r:id="hyperlink"><w:r><w:t>More</w:t></w:r></w:hyperlink></w:p>',
        hyperlink=link,
    )


def pptx(text, has_slides=True):
    """The text, and 2 to the 32nd."""
    spaces = (
        f'xmlns:p="{_OFFICE}/presentationml/2006/main" xmlns:a="{_OFFICE}/drawingml/2006/main" '
        f'xmlns:r="{_RELATION}"'
    )
    parts = {
        "ppt/presentation.xml": f"<p:presentation {spaces}>"
        '<p:sldIdLst><p:sldId id="256" r:id="slide"/></p:sldIdLst></p:presentation>',
        "ppt/slides/slide1.xml": f"<p:sld {spaces}><p:cSld><p:spTree><p:sp><p:txBody>"
        f"<a:p><a:r><a:t>{text}</a:t></a:r></a:p><a:p><a:r><a:t>2</a:t></a:r>"
        '<a:r><a:rPr baseline="30000"/><a:t>32</a:t></a:r></a:p>'
        "</p:txBody></p:sp></p:spTree></p:cSld></p:sld>",
    }
    if not has_slides:
        parts["ppt/presentation.xml"] = f"<p:presentation {spaces}/>"
    return _office("ppt/presentation.xml", "presentationml.presentation", parts, slide="slides/slide1.xml")


def xlsx(text, number=1, code="0", from_1904=False):
    """One column: the text, and below it a number in the format `code`, which may be a built-in one's id."""
    spaces = f'xmlns="{_OFFICE}/spreadsheetml/2006/main" xmlns:r="{_RELATION}"'
    format_id = code if isinstance(code, int) else 164
    parts = {
        "xl/workbook.xml": f'<workbook {spaces}><workbookPr date1904="{int(from_1904)}"/>'
        '<sheets><sheet name="One" sheetId="1" r:id="worksheet"/></sheets></workbook>',
        "xl/styles.xml": f"<styleSheet {spaces}><numFmts><numFmt numFmtId='164' formatCode='{code}'/>"
        f'</numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="{format_id}"/></cellXfs></styleSheet>',
        "xl/sheet1.xml": f'<worksheet {spaces}><sheetData><row r="1"><c r="A1" t="inlineStr">'
        f'<is><t>{text}</t></is></c></row><row r="2"><c r="A2" s="1"><v>{number}</v></c></row>'
        "</sheetData></worksheet>",
    }
    return _office(
        "xl/workbook.xml", "spreadsheetml.sheet", parts, worksheet="sheet1.xml", styles="styles.xml"
    )


def odt(text, manifest="<manifest/>", before="", styles=""):
    """The XML `before`, a paragraph with the text, and 2 to the 32nd."""
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "text", "style", "drawing")
    ).replace("xmlns:drawing=", "xmlns:draw=")
    content = (
        f"<office:document-content {spaces}><office:automatic-styles>{styles}"
        '<style:style style:name="T1" style:family="text">'
        '<style:text-properties style:text-position="super 58%"/></style:style></office:automatic-styles>'
        f"<office:body><office:text>{before}<text:p>{text}</text:p>"
        '<text:p>2<text:span text:style-name="T1">32</text:span></text:p>'
        "</office:text></office:body></office:document-content>"
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "META-INF/manifest.xml": manifest,
            "meta.xml": f"<meta {_DUBLIN_CORE}>{_PROPERTIES}</meta>",
            "content.xml": content,
        }
    )


def epub(text, more_parts=None):
    """The text in the first chapter, and 2 to the 32nd in the second, which the archive has first."""
    chapter = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body>{}</body></html>'
    item = '<item id="{}" href="{}" media-type="application/xhtml+xml"/>'
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="book/book.opf"/></container>',
        "book/book.opf": f"<package><metadata {_DUBLIN_CORE}>{_PROPERTIES}</metadata><manifest>"
        + item.format("b", "b.xhtml")
        + item.format("a", "a%201.xhtml")
        + '<item id="c" href="book.css" media-type="text/css"/>'
        + '</manifest><spine><itemref idref="a"/><itemref idref="b"/></spine></package>',
        "book/b.xhtml": chapter.format("<p>2<sup>32</sup></p>"),
        "book/a 1.xhtml": chapter.format(f'<p><a href="b.xhtml">{text}</a><img src="a.png"/></p>'),
    }
    return zipped(parts | (more_parts or {}))
