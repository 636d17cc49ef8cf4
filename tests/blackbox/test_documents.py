"""read_file gives a document's text, under labels that can be cited."""

import base64
import re

import pytest

from blackbox.support.catalog import rpc
from blackbox.support.documents import REPORT, changed, pdf_of, sample
from blackbox.support.engine import KEY
from blackbox.support.policy import store_rule
from blackbox.support.tools import Tools
from fakes.provider import image_size

SHEET = "xl/worksheets/sheet1.xml"
BODY = "word/document.xml"

WORKBOOK = r"""--- Sheet "Orders & returns" ---
A1:C1: Orders
A2: Day | B2 (hidden): Cost | C2: Amount
A3: 2024-02-29 | B3 (hidden): 7 | C3: 0.1
B4 (hidden): 8 | C4 (hidden): 0.2
C6: 0.3 (=SUM(C3:C4))
Comment on C6: Before tax
--- Sheet "Kinds" ---
A1: 2024-03-01 13:30:00
A2: 09:05:00
A3: 36:00:00
A4: 7.5%
A5: -1234.5 €
A6: 00501
A7: 3 days
A8: 2500000
A9: TRUE (=TRUE())
A10: two\nlines
A11: 007
A12: 1.5e-09
A13: #DIV/0! (=1/0)
A14: KÖLN (=UPPER("köln"))
--- Sheet "Old" (hidden) ---
A1: obsolete
[An Excel workbook of 3 sheets: "Orders & returns" A1:C6, "Kinds" A1:A14, "Old" (hidden) A1.]"""

CONTRACT = r"""--- Part 1: Payment ---
[Header: Confidential draft]
# Payment
Invoices are due in [-30-]{+45+} days.[^1]
[^1]: Calendar days, in Köln.
1. The buyer pays
  (a) by transfer, or
  (b) by cheque.
2. The seller delivers.[^comment 1]
[^comment 1]: Seller: To which dock?
--- Part 2: Prices ---
# Prices
| Item | (merged left) | Price |
| Bolts | M6 \| M8 | 0.12 |
| (merged up) |  | 0.20 / from May |

- At most 10^(6) pieces~~, or more~~[hidden: our floor is 0.09]
See [the terms](https://example.com/terms).[Text box: Sign here]
"""

SLIDES = """--- Slide 1 ---
# Agenda
Growth
  - In the north
Speaker notes: Thank the team.
--- Slide 2 ---
# Figures
| Region | Units |
| North | 12 |
[Chart]
Revenue: Q1 = 1.5; Q2 = 2.25
--- Slide 3 (hidden) ---
# Backup
In a group
[A PowerPoint presentation of 3 slides.]"""

NOTEBOOK = """--- Cell 1 (markdown) ---
# Growth
By month.
--- Cell 2 (code) ---
plot(sales)
[stdout]
100%
[output]
(a picture, image/png) <Figure>
--- Cell 3 (code) ---
sales['x']
[error] KeyError: 'x'
line 1
"""


@pytest.fixture
def attempt(engine):
    """Saves a file, by default the sample of that name, and gives read_file's whole answer."""

    def read_file(name, content=None, **selection):
        (engine.workspace / name).write_bytes(sample(name) if content is None else content)
        return rpc(engine, "tool.read_file", path=name, **selection).json()

    return read_file


@pytest.fixture
def read(attempt):
    def text_of(*arguments, **selection):
        answer = attempt(*arguments, **selection)
        assert "error" not in answer
        return answer["result"]

    return text_of


def body_of(text):
    """Without the closing note."""
    return text[: text.rindex("\n") + 1]


def test_a_workbook(read):
    assert read("libreoffice.xlsx") == WORKBOOK
    uncalculated = re.sub(r": \S+ \(=", ": no saved value (=", WORKBOOK.replace(" (=TRUE())", ""))
    assert read("openpyxl.xlsx") == uncalculated
    assert read("xlsxwriter.xlsx").splitlines()[1:3] == [
        "A1: literal _x000D_ text | AB1: 2024-02-29",
        "A2: no saved value (=1+1)",
    ]


def test_what_excel_writes_and_other_producers_do_not(read):
    rows = (
        '<row><c><f t="shared" si="0" ref="A7:B7">C3*2</f><v>0.30000000000000004</v></c>'
        '<c><f t="shared" si="0"/><v>4</v></c></row>'
        '<row><c t="inlineStr"><is><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></is></c>'
        '<c t="d"><v>2024-05-01T00:00:00</v></c></row></sheetData>'
    )
    text = read("a.xlsx", changed("libreoffice.xlsx", (SHEET, "</sheetData>", rows)), pages="1", cells="7:8")
    assert text.splitlines()[1:3] == [
        "A7: 0.3 (=C3*2) | B7 (hidden): 4 (formula filled from A7)",
        "A8: 東京 | B8 (hidden): 2024-05-01T00:00:00",
    ]


def test_a_sheet_a_range_or_matching_rows_can_be_chosen(read):
    chosen = read("libreoffice.xlsx", sheet="orders & RETURNS", cells="$C$1:C3")
    assert body_of(chosen) == '--- Sheet "Orders & returns" ---\nA1:C1: Orders\nC2: Amount\nC3: 0.1\n'
    assert body_of(read("libreoffice.xlsx", query="days")) == '--- Sheet "Kinds" ---\nA7: 3 days\n'
    assert read("libreoffice.xlsx", pages="", sheet="", cells="", query="", image=False, offset=0) == WORKBOOK


def test_a_word_document(read):
    text = read("libreoffice.docx")
    assert body_of(text) == CONTRACT and "tracked changes are shown as" in text
    assert body_of(read("python-docx.docx", pages="1")) == "--- Part 1: Steps ---\n# Steps\n1. Mix\n2. Bake\n"


def test_what_word_writes_and_other_producers_do_not(read):
    def run(text):
        return f"<m:r><m:t>{text}</m:t></m:r>"

    paragraph = (
        '<w:p><w:r><w:fldChar w:fldCharType="begin"/><w:instrText>DATE</w:instrText><w:t>Today </w:t></w:r>'
        f"<m:oMath><m:f><m:num>{run('a+b')}</m:num><m:den>{run('2')}</m:den></m:f></m:oMath>"
        '<w:r><mc:AlternateContent><mc:Choice><s:symEx xmlns:s="symex" s:char="1F60A"/></mc:Choice>'
        "<mc:Fallback><w:t>😊</w:t></mc:Fallback></mc:AlternateContent></w:r></w:p>"
    )
    content = f"<w:body><w:sdt><w:sdtContent>{paragraph}</w:sdtContent></w:sdt>"
    text = read("a.docx", changed("python-docx.docx", (BODY, "<w:body>", content)), pages="1")
    assert body_of(text) == "--- Part 1 ---\nToday (a+b)/(2)😊\n"


def test_word_pages_are_cited_only_if_the_file_accounts_for_them(read):
    # Word marks where its layout turned the page, after the author's own break too.
    turn = "<w:lastRenderedPageBreak/>"
    breaks = [(BODY, "<w:t>Results", turn + "<w:t>Results"), (BODY, " rose.", f"</w:t>{turn}<w:t>rose.")]

    def with_page_count(count):
        return changed("python-docx.docx", *breaks, ("docProps/app.xml", "<Pages>1<", f"<Pages>{count}<"))

    paged = read("a.docx", with_page_count(3), pages="2-")
    assert body_of(paged) == "--- Page 2 ---\n# Results\n- It\n--- Page 3 ---\nrose.\n"
    assert "--- Page" not in read("a.docx", with_page_count(4))


def test_slides_come_in_their_order_with_notes_and_charts(read):
    assert read("python-pptx.pptx") == SLIDES
    assert read("libreoffice.pptx") == SLIDES.replace("Growth", "- Growth").replace(
        "[Chart]", "[Chart] Revenue"
    )


def test_a_notebook_gives_its_cells_and_on_request_its_plot_or_its_json(read, attempt):
    assert body_of(read("nbformat.ipynb")) == NOTEBOOK
    [plot] = attempt("nbformat.ipynb", pages="2", image=True)["media"]
    assert image_size(plot["source"]["data"]) == (64, 64)
    assert read("nbformat.ipynb", raw=True).encode() == sample("nbformat.ipynb")


def test_a_long_pdf_is_read_to_its_end_with_nothing_lost_or_repeated(read):
    report, offset, lines = REPORT.read_bytes(), 1, []
    while offset:
        text = read("report", report, offset=offset)
        assert len(text) < 51_000
        lines += [line for line in body_of(text).splitlines() if not line.endswith(", continued ---")]
        offset = (more := re.search(r"offset=(\d+)\.\]$", text)) and int(more[1])
    whole = "\n".join(lines)
    assert re.findall(r"--- Page (\d+) ---\nDepot (\d+)", whole) == [
        (str(page), str(1000 + page)) for page in range(1, 201)
    ]
    assert whole.count("In month") == whole.count("books.") == 2400


def test_a_pdf_is_searched_across_line_ends_and_read_by_page(read):
    report = REPORT.read_bytes()
    assert re.findall(r"Page \d+", read("a.PDF", report, query="REVENUE  target")) == ["Page 137"]
    assert "found in 12 lines" in read("a.PDF", report, pages="9", query="the count agreed with the books")
    assert re.findall(r"Depot \d+", read("a.PDF", report, pages="200, 2-3")) == [
        "Depot 1002",
        "Depot 1003",
        "Depot 1200",
    ]


def test_a_form_feed_in_a_page_does_not_shift_the_later_pages(read):
    text = read("a.pdf", pdf_of(r"of\014ce", "", "third"))
    assert body_of(text).endswith("--- Page 2 (no text) ---\n--- Page 3 ---\nthird\n")


def test_a_scan_says_so_and_can_be_looked_at(read, attempt):
    assert re.search(r"Page 1 \(no text\).*may be scanned.*image=true", read("scan.pdf"), re.DOTALL)
    [page] = attempt("scan.pdf", pages="1", image=True)["media"]
    assert base64.b64decode(page["source"]["data"]).startswith(b"\xff\xd8")
    assert max(image_size(page["source"]["data"])) == 1568


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_wide_text_with_a_mark_is_read_as_text(read, encoding):
    content = "\ufeffKöln 🙂\r\ntwo\r\nthree".encode(encoding)
    assert read("a.txt", content) == f"Köln 🙂\r\ntwo\r\nthree\n[The file is {encoding[:6].upper()} text.]"
    assert re.fullmatch(r"two\r\n\[.*offset=3\.\]", read("a.txt", content, offset=2, limit=1))


def test_a_csv_file_is_exact_text_unless_cells_are_asked_for(read):
    assert read("a.csv", b'a;b\r\n"1;2";3\r\n') == 'a;b\r\n"1;2";3\r\n'
    for content, rows in [
        ('name,note\nAl,"say ""hi"",\nthen go"\n', 'A1: name | B1: note\nA2: Al | B2: say "hi",\\nthen go'),
        ("\ufeffa;b\r\n\r\n1,5;2,5\r\n", "A1: a | B1: b\nA3: 1,5 | B3: 2,5"),
        ("1,5;2,5\r3,5;4,5", "A1: 1,5 | B1: 2,5\nA2: 3,5 | B2: 4,5"),
        ('Sales, 2024\na\tb\n\t5" pipe\n', 'A1: Sales, 2024\nA2: a | B2: b\nB3: 5" pipe'),
        ("sep=|\na,b|c\n", "A1: a,b | B1: c"),
        ("id,tags\n1,a;b\n", "A1: id | B1: tags\nA2: 1 | B2: a;b"),
        ("price\n1,5\n2,25\n", "A1: price\nA2: 1,5\nA3: 2,25"),
    ]:
        assert body_of(read("a.csv", content.encode(), cells="A:Z")) == rows + "\n"


def test_what_cannot_be_read_gets_an_error_that_names_the_cause(attempt, engine):
    def word_with(old, new):
        return changed("python-docx.docx", (BODY, old, new))

    bomb = word_with("<w:body>", "<w:body>" + "<w:p/>" * 2_000_000)
    # The size in the central directory comes 22 bytes before the part's name.
    at = bomb.rindex(BODY.encode()) - 22
    understated, overstated = (
        bomb[:at] + size.to_bytes(4, "little") + bomb[at + 4 :] for size in [999, 2**31]
    )
    for name, content, selection, cause in [
        ("encrypted.pdf", None, {}, "encrypted"),
        ("encrypted.xlsx", None, {}, "encrypted"),
        ("libreoffice.xls", None, {}, "unsupported_type: .* old Office format"),
        ("libreoffice.odt", None, {}, "unsupported_type: .* OpenDocument"),
        ("a.pdf", sample("libreoffice.pdf")[:5000], {}, "unreadable: .* cut short"),
        ("a.xlsx", sample("libreoffice.xlsx")[:5000], {}, "unreadable: .* cut short"),
        ("a.pdf", b"<html>404</html>", {}, "unreadable: .* misnamed"),
        ("a.docx", b"", {}, "unreadable: .* empty"),
        ("a.ipynb", b'{"cells": [\n,', {}, "unreadable: .* not valid JSON: .* line 2"),
        ("a.csv", b'a,b\n1,"2\n3,4\n', {"cells": "A:B"}, "unreadable: .* row 2"),
        ("a.csv", b"a\nK\xf6ln", {"cells": "A:B"}, "wrong_encoding: line 2"),
        ("a.docx", word_with("</w:body>", ""), {}, "unreadable: .* mismatched tag"),
        ("a.docx", word_with("<w:document", "<!DOCTYPE a [<!ENTITY b 'c'>]><w:document"), {}, "DTD"),
        ("a.docx", word_with("<w:body>", "<w:body>" + "<w:p>" * 300), {}, "too_large: .* nested"),
        ("a.docx", bomb, {}, "too_large: .* 200 times"),
        ("a.docx", understated, {}, "unreadable: .* broken"),
        ("a.docx", overstated, {}, "too_large: .* 256 MiB"),
        ("libreoffice.pdf", None, {"pages": "3"}, ".* has 2 pages"),
        ("libreoffice.pdf", None, {"pages": "ii"}, "`pages`"),
        ("libreoffice.pdf", None, {"sheet": "a"}, "`sheet`"),
        ("libreoffice.pdf", None, {"offset": 99}, ".* past the end"),
        ("libreoffice.xlsx", None, {"sheet": "New"}, '.* "Kinds", "Old"'),
        ("libreoffice.xlsx", None, {"cells": "Kinds!A1"}, "`cells`"),
    ]:
        answer = attempt(name, content, **selection)
        assert re.search(cause, answer.get("message", answer["error"])), answer

    with (engine.workspace / "huge.pdf").open("wb") as huge:
        huge.truncate(201 << 20)
    assert "over 200 MiB" in rpc(engine, "tool.read_file", path="huge.pdf").json()["error"]


def test_secrets_are_masked_and_denied_paths_stay_closed(engine, fake):
    tools = Tools(engine, fake)
    (engine.workspace / ".env").write_text("DB_PASSWORD=swordfish-4471\n")
    (engine.workspace / "a.pdf").write_bytes(pdf_of(f"Use {KEY} and swordfish-4471 today"))
    tools.result("read_file", path="a.pdf")
    assert re.search(r"Use \[REDACTED:\S+\] and \[REDACTED:\S+\] today", tools.seen_by_model.text)

    store_rule(engine, "deny", "Read(./a.pdf)").raise_for_status()
    (engine.workspace / "link.pdf").symlink_to("a.pdf")
    for path in ["a.pdf", "link.pdf"]:
        assert tools.result("read_file", path=path, pages="1")["error"].startswith("permission_denied")


def test_documents_are_read_with_landlock_alone(new_engine):
    engine = new_engine(SANDBOX_MODE="landlock").start()
    (engine.workspace / "a.pdf").write_bytes(sample("libreoffice.pdf"))
    assert "--- Page 2 ---\nResults" in rpc(engine, "tool.read_file", path="a.pdf").json()["result"]


def test_a_document_in_the_tasks_tmp_is_read(engine, fake):
    tools = Tools(engine, fake)
    (engine.workspace / "a.pdf").write_bytes(sample("libreoffice.pdf"))
    tools.run("cp a.pdf /tmp/copy.pdf")
    assert "--- Page 2 ---\nResults" in tools.result("read_file", path="/tmp/copy.pdf")["output"]
