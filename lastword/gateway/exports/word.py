"""A Word document."""

import io
import unicodedata
from collections import Counter

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, RGBColor

from lastword.gateway.exports.outline import minutes, name, notes, one_line, timeline, unheard
from lastword.gateway.models import Export

# Word picks the font for these scripts apart from the Latin one, and would assume Japanese.
EAST_ASIAN = {
    "ko": ("ko-KR", "Malgun Gothic"),
    "ja": ("ja-JP", "Yu Gothic"),
    "zh": ("zh-CN", "Microsoft YaHei"),
}
FONT = "Calibri"
GREY = RGBColor(0x60, 0x60, 0x60)

Run = tuple[str, str | None]  # Text, and the id of its style.


def as_docx(export: Export) -> bytes:
    document = _blank(export)
    # python-docx looks through the whole body to append, and through all styles to find one.
    end = document.add_paragraph()

    def add(style: str | None, *runs: Run) -> None:
        paragraph = end.insert_paragraph_before()
        paragraph._p.style = style
        for text, run_style in runs:
            if text:
                paragraph.add_run(unicodedata.normalize("NFC", text))._r.style = run_style

    add("Title", (one_line(export.title), None))
    for note in notes(export):
        add(None, (note, "Emphasis"))
    for head, items in minutes(export):
        add("Heading1", (head, None))
        for item in items:
            add("ListBullet", (item, None))
    if export.minutes:
        add("Heading1", ("Transcript", None))
    for start, (speaker, text, style) in timeline(
        export,
        lambda line: (name(export, line), one_line(line.text), None),
        lambda gap: ("", unheard(gap), "Emphasis"),
    ):
        add(None, (f"{start}  ", "Time"), (speaker and f"{speaker}: ", "Strong"), (text, style))
    document.element.body.remove(end._p)
    document.save(file := io.BytesIO())
    return file.getvalue()


def _blank(export: Export) -> Document:
    document = docx.Document()
    about = document.core_properties
    about.title, about.author, about.comments = one_line(export.title), "", ""
    about.created = about.modified = export.created_at
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(1)

    document.styles["Normal"].paragraph_format.space_after = Pt(4)
    time = document.styles.add_style("Time", WD_STYLE_TYPE.CHARACTER).font
    time.size, time.color.rgb = Pt(9), GREY

    spoken = Counter(line.language for line in export.segments if line.language in EAST_ASIAN)
    language, font = EAST_ASIAN[max(spoken, key=spoken.__getitem__, default="ko")]
    for fonts in document.styles.element.iter(qn("w:rFonts")):
        fonts.attrib.clear()  # A theme's fonts would win over these.
        for script, family in {"ascii": FONT, "hAnsi": FONT, "eastAsia": font}.items():
            fonts.set(qn(f"w:{script}"), family)
    for languages in document.styles.element.iter(qn("w:lang")):
        languages.set(qn("w:eastAsia"), language)
    return document
