"""Makes the documents in this folder and in examples/analysis, which are committed.

apt install libreoffice-writer libreoffice-calc libreoffice-impress poppler-utils qpdf
pip install msoffcrypto-tool nbformat openpyxl python-docx python-pptx xlsxwriter
python tests/documents/make.py
"""

import base64
import datetime
import io
import shutil
import subprocess
import tempfile
from pathlib import Path

import docx
import nbformat
import openpyxl
import pptx
import xlsxwriter
from msoffcrypto.format.ooxml import OOXMLFile
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from openpyxl.comments import Comment
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm

HERE = Path(__file__).resolve().parent
EXAMPLE = HERE.parents[1] / "examples/analysis"


def convert(source, target, scratch):
    """Has LibreOffice open `source`, and save it in the format of `target`."""
    profile = f"-env:UserInstallation=file://{scratch}/profile"
    command = [
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        target.suffix[1:],
        "--outdir",
        scratch / "out",
    ]
    subprocess.run([*command, source], check=True)
    shutil.move(scratch / "out" / (source.stem + target.suffix), target)


def make_workbook(path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Orders & returns"
    sheet["A1"] = "Orders"
    sheet.merge_cells("A1:C1")
    for row in [["Day", "Cost", "Amount"], [datetime.date(2024, 2, 29), 7, 0.1], [None, 8, 0.2]]:
        sheet.append(row)
    sheet["C6"] = "=SUM(C3:C4)"
    sheet["C6"].comment = Comment("Before tax", "Finance")
    sheet.column_dimensions["B"].hidden = True
    sheet.row_dimensions[4].hidden = True
    kinds = book.create_sheet("Kinds")
    for value, code in [
        (datetime.datetime(2024, 3, 1, 13, 30), "dd/mm/yy hh:mm"),
        (datetime.time(9, 5), "h:mm AM/PM"),
        (1.5, "[h]:mm"),
        (0.075, "0.0%"),
        (-1234.5, "#,##0.00 [$€-407];[Red]-#,##0.00 [$€-407]"),
        (501, "00000"),
        (3, '0 "days"'),
        (2500000, '0.0,,"M"'),
        (True, "General"),
        ("two\nlines", "General"),
        ("007", "@"),
        (1.5e-9, "0.00E+00"),
        ("=1/0", "General"),
        ('=UPPER("köln")', "General"),
    ]:
        kinds.append([value])
        kinds.cell(kinds.max_row, 1).number_format = code
    book.create_sheet("Old").append(["obsolete"])
    book["Old"].sheet_state = "hidden"
    book.save(path)


def make_streamed_workbook(path):
    """Its strings are inline, and its dates count from 1904."""
    with xlsxwriter.Workbook(path, {"constant_memory": True, "date_1904": True}) as book:
        sheet = book.add_worksheet("Log")
        sheet.write_string("A1", "literal _x000D_ text")
        sheet.write_datetime("AB1", datetime.date(2024, 2, 29), book.add_format({"num_format": 14}))
        sheet.write_formula("A2", "=1+1")


def make_memo(path):
    memo = docx.Document()
    memo.add_heading("Steps", 1)
    for step in ["Mix", "Bake"]:
        memo.add_paragraph(step, "List Number")
    memo.add_page_break()
    memo.add_heading("Results", 1)
    memo.add_paragraph("It rose.", "List Bullet")
    memo.save(path)


def make_slides(path):
    deck = pptx.Presentation()

    def add_slide(title, layout):
        slide = deck.slides.add_slide(deck.slide_layouts[layout])
        slide.shapes.title.text = title
        return slide

    box = [Cm(2), Cm(5), Cm(15), Cm(8)]
    figures = add_slide("Figures", 5)
    table = figures.shapes.add_table(2, 2, *box).table
    for index, text in enumerate(["Region", "Units", "North", "12"]):
        table.cell(*divmod(index, 2)).text = text
    data = CategoryChartData()
    data.categories = ["Q1", "Q2"]
    data.add_series("Revenue", [1.5, 2.25])
    figures.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *box, data)
    backup = add_slide("Backup", 5)
    backup.element.set("show", "0")
    backup.shapes.add_group_shape().shapes.add_textbox(*box).text = "In a group"
    agenda = add_slide("Agenda", 1)
    agenda.placeholders[1].text = "Growth\nIn the north"
    agenda.placeholders[1].text_frame.paragraphs[1].level = 1
    agenda.notes_slide.notes_text_frame.text = "Thank the team."
    # Moving a slide, as PowerPoint does, leaves the names of the parts in the old order.
    order = deck.element.sldIdLst
    order.insert(0, order[-1])
    deck.save(path)


def make_notebook(path):
    plot = io.BytesIO()
    Image.new("RGB", (64, 64), "red").save(plot, "PNG")
    picture = {"image/png": base64.b64encode(plot.getvalue()).decode(), "text/plain": "<Figure>"}
    outputs = [new_output("stream", text="10%\r100%\n"), new_output("display_data", picture)]
    error = new_output("error", ename="KeyError", evalue="'x'", traceback=["\x1b[31mline 1\x1b[0m"])
    cells = [
        new_markdown_cell("# Growth\nBy month."),
        new_code_cell("plot(sales)", outputs=outputs),
        new_code_cell("sales['x']", outputs=[error]),
    ]
    nbformat.write(new_notebook(cells=cells), path)


def make_sales(path):
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    book.active["A1"] = "Sample data. Revenue is net of returns."
    sheet = book.create_sheet("Revenue")
    sheet.append(["Region", "Q1", "Q2", "Q3", "Q4", "Year"])
    for row, (region, base) in enumerate([("North", 310_000), ("South", 275_500), ("West", 198_250)], 2):
        sheet.append([region, *(base + 4_100 * quarter for quarter in range(4)), f"=SUM(B{row}:E{row})"])
        for cell in sheet[row][1:]:
            cell.number_format = "#,##0 [$€-407]"
    book.save(path)


def make_report(path):
    report = docx.Document()
    for page in range(1, 201):
        report.add_heading(f"Depot {1000 + page}", 1).paragraph_format.page_break_before = page > 1
        for month in range(1, 13):
            report.add_paragraph(
                f"In month {month} the depot shipped {page * month % 97 + 100} pallets. Stock was counted, "
                "and the count agreed with the books."
            )
        if page == 137:
            report.add_paragraph("The board set the revenue target for the South region at 1,100,000 euros.")
    report.save(path)


def main(scratch):
    make_workbook(HERE / "openpyxl.xlsx")
    make_streamed_workbook(HERE / "xlsxwriter.xlsx")
    make_memo(HERE / "python-docx.docx")
    make_slides(HERE / "python-pptx.pptx")
    make_notebook(HERE / "nbformat.ipynb")
    make_sales(scratch / "sales.xlsx")
    make_report(scratch / "report.docx")
    for source, target in [
        (HERE / "openpyxl.xlsx", HERE / "libreoffice.xlsx"),
        (HERE / "openpyxl.xlsx", HERE / "libreoffice.xls"),
        (HERE / "contract.fodt", HERE / "libreoffice.docx"),
        (HERE / "contract.fodt", HERE / "libreoffice.odt"),
        (HERE / "python-pptx.pptx", HERE / "libreoffice.pptx"),
        (HERE / "python-docx.docx", HERE / "libreoffice.pdf"),
        (scratch / "sales.xlsx", EXAMPLE / "sales.xlsx"),
        (scratch / "report.docx", EXAMPLE / "report.pdf"),
    ]:
        convert(source, target, scratch)

    with (HERE / "openpyxl.xlsx").open("rb") as plain, (HERE / "encrypted.xlsx").open("wb") as encrypted:
        OOXMLFile(plain).encrypt("secret", encrypted)
    pdf = HERE / "libreoffice.pdf"
    subprocess.run(
        ["qpdf", "--encrypt", "secret", "owner", "256", "--", pdf, HERE / "encrypted.pdf"], check=True
    )
    page = subprocess.run(["pdftoppm", "-mono", "-r", "50", "-l", "1", pdf], check=True, capture_output=True)
    Image.open(io.BytesIO(page.stdout)).save(HERE / "scan.pdf")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
