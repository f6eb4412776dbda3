"""A sheet's merged ranges, which openpyxl gives only after making an object of each cell."""

import posixpath
import re
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["']\s*(?:/>|></)""")


def merged_ranges(archive: ZipFile, title: str) -> list[Any]:
    from openpyxl.worksheet.cell_range import CellRange

    book = _related(archive, "", "Type", "officeDocument")
    sheets = ElementTree.fromstring(archive.read(book)).iterfind("{*}sheets/{*}sheet")
    sheet = next(each for each in sheets if each.get("name") == title)
    link = next(value for name, value in sheet.items() if name.endswith("}id"))
    xml = archive.read(_related(archive, book, "Id", link))
    return [CellRange(span.decode()) for span in _MERGED.findall(xml)]


def _related(archive: ZipFile, part: str, attribute: str, value: str) -> str:
    """The name of the part that another links to. A type, being a URL, is known by its end."""
    folder, name = posixpath.split(part)
    links = ElementTree.fromstring(archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
    link = next(each for each in links if each.attrib[attribute].rpartition("/")[2] == value)
    return posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
