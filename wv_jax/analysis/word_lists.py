"""Reading lists of words, of word pairs and of labelled texts."""

import csv
import re
from collections import Counter
from typing import Any

from wv_jax.analysis.benchmark_files import WORD_HEADINGS, Example, Row, is_comment, read_rows, split_cells
from wv_jax.errors import InputError
from wv_jax.text.files import PathLike, format_suffix, read_json, read_lines

Layout = tuple[list[Row], int, int, int]
"""Rows, the columns of the label and the text, and the number of columns."""

LABELS = {"label", "class", "category", "sentiment", "target"}
TEXTS = {"text", "sentence", "question", "review", "document"}
BETWEEN_WORDS = re.compile(r"[\t;]|(?<!\d),|,(?!\d)")


def are_words(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(word, str) for word in value)


def read_words(path: PathLike, encoding: str = "utf-8") -> list[str]:
    """Words between line ends, commas or tabs, or a JSON list of words or of rows that start with one."""
    if format_suffix(path) != ".json":
        lines = (line for line in read_lines(path, encoding) if not line.startswith("# "))
        return [word for line in lines for cell in BETWEEN_WORDS.split(line) if (word := cell.strip().strip('"'))]
    rows = read_json(path, encoding)
    words = [row[0] if isinstance(row, list) and row else row for row in rows] if isinstance(rows, list) else None
    if not are_words(words):
        raise InputError(f"{path}: expected a JSON list of words")
    return [word.strip() for word in words or []]


def read_word_pairs(path: PathLike, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """A JSON list of pairs, or two words on each line."""
    if format_suffix(path) == ".json":
        content = read_json(path, encoding)
        rows = [(f"item {i}", row) for i, row in enumerate(content if isinstance(content, list) else [content], 1)]
    else:
        found = [row for row in read_rows(path, encoding, 2) if not is_comment(row, 2)]
        headings = [i + 1 for i, (_, cells) in enumerate(found[:5]) if all(map(WORD_HEADINGS.fullmatch, cells))]
        start = headings[0] if headings else next((i for i, (_, cells) in enumerate(found) if len(cells) == 2), 0)
        rows = [(f"line {line}", cells) for line, cells in found[start:]]
    for place, row in rows:
        if not are_words(row) or len(row) != 2:
            raise InputError(f'{path}, {place}: expected a pair such as ["she", "he"], not {row!r:.80}')
    return [(first.strip(), second.strip()) for _, (first, second) in rows]


def read_weat_sets(path: PathLike, encoding: str = "utf-8") -> list[list[str]]:
    """X, Y, A and B, from a JSON object of word lists."""
    content = read_json(path, encoding)
    sets = {name.strip().upper(): words for name, words in content.items()} if isinstance(content, dict) else {}
    for name in "XYAB":
        if not are_words(sets.get(name)):
            raise InputError(f"{path}: expected an object with the word lists X, Y, A and B, and {name} is not one")
    return [[word.strip() for word in sets[name]] for name in "XYAB"]


def read_examples(path: PathLike, encoding: str = "utf-8") -> list[Example]:
    """A label and a text a row: in columns headed so, in two columns in either order, or with a space between."""
    lines = read_lines(path, encoding)
    spaced = [Row(n, line.split(None, 1)) for n, line in enumerate(lines, 1) if line.strip(" \t,;")]
    tables = [read_table(lines, separator) for separator in "\t;,"]
    layouts = [headed for rows in tables if (headed := by_headings(rows))] or [
        *((rows, side, 1 - side, 2) for rows in tables for side in (0, 1) if is_mostly_pairs(rows)),
        (spaced, 0, 1, 2),
    ]

    def labels_of(layout: Layout) -> Counter[str]:
        rows, label, _, width = layout
        return Counter(cells[label] for _, cells in rows if len(cells) == width)

    def misfit(layout: Layout) -> int:
        return len(labels_of(layout)) + len(layout[0]) - labels_of(layout).total()

    rows, label, text, width = layout = min(layouts, key=misfit)
    labels = labels_of(layout)
    if not labels or len(labels) > max(len(rows) / 2, 5):
        raise InputError(f"{path}: expected a label and a text on each line, and found no column of labels")

    def is_usual(cells: list[str]) -> bool:
        return len(cells) == width and labels[cells[label]] > 1

    rows = [row for row in rows if is_usual(row.cells) or row.cells[0].partition(" ")[0] != "#"]
    while rows and is_title(rows[0].cells, width, label, labels):
        rows = rows[1:]
    for number, cells in rows:
        if len(cells) != width or not cells[label]:
            raise InputError(f"{path}, line {number}: expected a label and a text, not {' '.join(cells)[:80]!r}")
    return [Example(cells[label].lower(), cells[text].strip()) for _, cells in rows]


def read_table(lines: list[str], separator: str) -> list[Row]:
    """A quoted cell may span lines. Where the quotes do not pair up, they are text."""
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, strict=True)
    try:
        rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error:
        rows = [Row(number, split_cells(line, separator)) for number, line in enumerate(lines, 1)]
    return [row for row in rows if any(row.cells)]


def by_headings(rows: list[Row]) -> Layout | None:
    for place, (_, cells) in enumerate(rows[:5]):
        label, text = ([i for i, cell in enumerate(cells) if cell.lower() in names] for names in (LABELS, TEXTS))
        if len(label) == len(text) == 1:
            return rows[place + 1 :], label[0], text[0], len(cells)
    return None


def is_mostly_pairs(rows: list[Row]) -> bool:
    return sum(len(cells) == 2 for _, cells in rows) > 0.7 * len(rows)


def is_title(cells: list[str], width: int, label: int, labels: Counter[str]) -> bool:
    """A first row of another shape, or whose label is a word that no other row has although labels repeat a lot."""
    if len(cells) != width or not all(cells):
        return not any(labels[cell] > 1 for cell in cells)
    numbers = sum(count for name, count in labels.items() if name.isdecimal()) > labels.total() / 2
    return labels[cells[label]] == 1 and not cells[label].isdecimal() and (numbers or labels.total() > 20 * len(labels))
