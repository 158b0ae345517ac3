"""A Word document."""

import functools
import io
import unicodedata
from collections import Counter
from copy import copy
from typing import cast

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.oxml.text.run import CT_R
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
    # python-docx searches the body and the schema for each thing that it adds. Copying is quicker.
    end = document.add_paragraph()._p
    blank_run = functools.cache(_blank_run)

    def add(style: str | None, *runs: Run) -> None:
        end.addprevious(paragraph := copy(end))
        if style:
            paragraph.style = style
        for text, run_style in runs:
            if text:
                paragraph.append(run := copy(blank_run(run_style)))
                run[-1].text = unicodedata.normalize("NFC", text)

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
    document.element.body.remove(end)
    document.save(file := io.BytesIO())
    return file.getvalue()


def _blank_run(style: str | None) -> CT_R:
    run = cast(CT_R, OxmlElement("w:r"))
    run.style = style
    run.add_t(" ")  # The space marks it as one whose spaces are kept.
    return run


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
