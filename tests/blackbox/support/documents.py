"""The documents of tests/documents, and changed copies of them."""

import io
import zipfile

from blackbox.support.engine import REPOSITORY
from blackbox.support.images import block

REPORT = REPOSITORY / "examples/analysis/report.pdf"
OFFICE = "application/vnd.openxmlformats-officedocument."
MEDIA_TYPES = {
    "pdf": "application/pdf",
    "docx": OFFICE + "wordprocessingml.document",
    "xlsx": OFFICE + "spreadsheetml.sheet",
    "pptx": OFFICE + "presentationml.presentation",
    "xls": "application/vnd.ms-excel",
    "ipynb": "application/x-ipynb+json",
    "csv": "text/csv",
}


def sample(name):
    return (REPOSITORY / "tests/documents" / name).read_bytes()


def attachment(name, content=None):
    media_type = MEDIA_TYPES.get(name.rsplit(".")[-1], "application/octet-stream")
    return block(sample(name) if content is None else content, media_type, "document")


def changed(name, *changes):
    """A copy of an Office file. Each change is the name of a part, a text in it, and its replacement."""
    with zipfile.ZipFile(io.BytesIO(sample(name))) as original:
        parts = {part: original.read(part) for part in original.namelist()}
    for part, old, new in changes:
        assert old.encode() in parts[part]
        parts[part] = parts[part].replace(old.encode(), new.encode(), 1)
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED) as archive:
        for part, content in parts.items():
            archive.writestr(part, content)
    return copy.getvalue()


def pdf_of(*pages):
    """A PDF with one line on each page."""
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for text in pages:
        stream = f"BT /F 10 Tf 20 700 Td ({text}) Tj ET"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{font}/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\n"
    return f"{body}{table}{trailer}startxref\n{len(body)}\n%%EOF\n".encode()
