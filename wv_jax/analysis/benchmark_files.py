"""Reading benchmarks as people have them: any usual separator, with titles, headers and comments."""

import csv
import itertools
import math
import os
import re
from pathlib import Path
from typing import NamedTuple

from wv_jax.errors import InputError
from wv_jax.text.files import PathLike, format_suffix, read_lines
from wv_jax.text.sources import list_files

SEPARATORS = ["\t", ";", ",", "|", " "]
MOST_RELATION_PAIRS = 1_000
SCORE_HEADINGS = re.compile(r"score|sim|mean|rating|gold|human|related", re.IGNORECASE)
SURE_SCORE_HEADINGS = re.compile(r"score|mean|average|avg|gold|simlex", re.IGNORECASE)
SPREAD_HEADINGS = re.compile(r"(?<![a-z])(sd|std|stdev|var|variance)(?![a-z])", re.IGNORECASE)
NO_VALUE = {"na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}
WORD_HEADINGS = re.compile(r"(word|term|w|item)[ _]?[1-4a-d]|[a-d]\*?|words?|answers?|expected|target", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]


class Pair(NamedTuple):
    first: str
    second: str
    score: float


class Question(NamedTuple):
    """`a` is to `b` as `c` is to any of `answers`."""

    relation: str
    a: str
    b: str
    c: str
    answers: tuple[str, ...]


class Example(NamedTuple):
    label: str
    text: str


def split_cells(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:  # a stray quotation mark is part of its word
        cells = line.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def read_rows(path: PathLike, encoding: str, width: int) -> list[Row]:
    """The rows that are not empty, split at the first separator that gives most of them `width` cells."""
    lines = [(number, line) for number, line in enumerate(read_lines(path, encoding), 1) if line.strip()]
    if not lines:
        raise InputError(f"{path} is empty")
    sample = [line for _, line in lines[:: len(lines) // 200 + 1] if not line.startswith(("#", ":"))]
    fits = {sep: sum(len(split_cells(line, sep)) >= width for line in sample) for sep in SEPARATORS}
    separator = next(sep for sep in SEPARATORS if fits[sep] >= 0.6 * max(fits.values()))
    rows = (Row(number, split_cells(line, separator)) for number, line in lines)
    rows_with_cells = [row for row in rows if row.cells]
    margin = min((next(i for i, cell in enumerate(row.cells) if cell) for row in rows_with_cells), default=0)
    return [Row(row.line, row.cells[margin:]) for row in rows_with_cells]


def as_number(cell: str) -> float | None:
    """A comma that survived the split into cells is a decimal comma: no score runs into thousands."""
    try:
        number = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def read_pairs(path: PathLike, encoding: str = "utf-8") -> list[Pair]:
    """Rows of two words and a score. Where a row has several numbers, the header must name the score."""
    rows = read_rows(path, encoding, 3)
    scored = [row for row in rows if any(as_number(cell) is not None for cell in row.cells[2:])]
    scored = [row for row in scored if not row.cells[0].startswith("#")] or scored
    if not scored:
        raise InputError(f"{path}, line {rows[0].line}: expected rows of two words and a score")
    width = len(scored[len(scored) // 2].cells)
    start = rows.index(next(row for row in scored if len(row.cells) == width))
    above = [i for i, (_, cells) in enumerate(rows[:start]) if len(cells) == width]
    gaps = [i for i in above if NO_VALUE.intersection(cell.lower() for cell in rows[i].cells[2:])]
    headers = [i for i in above if i not in gaps]
    header = rows[headers[-1]].cells if headers else []
    # Below a header every row is data, also one that lacks its score.
    start = min([start, *gaps, *(i + 1 for i in headers[-1:] if any(map(SCORE_HEADINGS.search, header)))])
    body = [row for row in rows[start:] if not is_comment(row, width)]
    first, second, score = pair_columns(path, [row for row in scored if len(row.cells) == width], header)
    if early := [row for row in scored if row.line < body[0].line and looks_like_pair(row)]:
        body = early + body
    for line, cells in body:
        if len(cells) != width or as_number(cells[score]) is None or not (cells[first] and cells[second]):
            raise InputError(f"{path}, line {line}: expected two words and a score, not {' '.join(cells)[:80]!r}")
    return [Pair(cells[first], cells[second], as_number(cells[score]) or 0.0) for _, cells in body]


def looks_like_pair(row: Row) -> bool:
    return len(row.cells) > 3 and as_number(row.cells[2]) is not None


def is_comment(row: Row, width: int) -> bool:
    """A hashtag is a word; `#` alone, or before a row of another shape, starts a comment."""
    start = row.cells[0]
    return start.startswith("#") and (start == "#" or start[1] in " #" or len(row.cells) != width)


def pair_columns(path: PathLike, rows: list[Row], header: list[str]) -> tuple[int, int, int]:
    columns = range(len(rows[0].cells))
    if len(columns) == 3:
        return 0, 1, 2
    numeric = [i for i in columns if sum(as_number(row.cells[i]) is not None for row in rows) > len(rows) / 2]
    texts = [i for i in columns if i not in numeric]
    words = [i for i in texts if header and WORD_HEADINGS.fullmatch(header[i])]
    if len(words) != 2 and len(words := texts) > 2:  # parts of speech and the like have few values
        words = [i for i in texts if len({row.cells[i] for row in rows}) > min(10, len(rows) / 3)]
    scores = [i for i in numeric if len(words) == 2 and i > words[1]]
    if header and len(scores) > 1:
        scores = [i for i in scores if not SPREAD_HEADINGS.search(header[i])]
        sure, likely = ([i for i in scores if h.search(header[i])] for h in (SURE_SCORE_HEADINGS, SCORE_HEADINGS))
        scores = sure or likely
    if len(scores) != 1:
        raise InputError(
            f"{path}, line {rows[0].line}: cannot tell which of {len(columns)} columns are the words and the score; "
            "keep only those, or head them word1, word2 and score"
        )
    return words[0], words[1], scores[0]


def read_questions(path: PathLike, encoding: str = "utf-8") -> list[Question]:
    """Google's layout, four words a row under `: relation` headings, or BATS's. A folder gives all its `.txt` files."""
    if os.path.isdir(path):
        files = [file for file in list_files(path) if format_suffix(file) == ".txt"]
        if not files:
            raise InputError(f"{path} holds no .txt files")
        return [question for file in files for question in read_questions(file, encoding)]
    rows = [row for row in read_rows(path, encoding, 2) if not row.cells[0].startswith(":")]
    if sum(len(row.cells) == 2 for row in rows) > max(len(rows) / 2, 1):
        return questions_from_pairs(path, rows)
    questions: list[Question] = []
    rows, relation = read_rows(path, encoding, 4), ""
    first_heading = next((row.line for row in rows[:10] if row.cells[0].startswith(":")), 0)
    for row in rows:
        line, cells = row
        if cells[0].startswith(":"):
            relation = " ".join(cells).removeprefix(":").strip()
        elif is_comment(row, 4) or (not questions and all(map(WORD_HEADINGS.fullmatch, cells)) and is_header(cells)):
            continue
        elif len(cells) == 4 and all(cells) and (line > first_heading or len(rows[1].cells) == 4):
            questions.append(Question(relation, cells[0], cells[1], cells[2], (cells[3],)))
        elif questions or relation:
            raise InputError(f"{path}, line {line}: expected four words, not {' '.join(cells)[:80]!r}")
    if not questions:
        raise InputError(f"{path}, line {rows[0].line if rows else 1}: expected rows of four words")
    return questions


def questions_from_pairs(path: PathLike, rows: list[Row]) -> list[Question]:
    """BATS: a file is one relation, and a row is a word and its answers between slashes. Each row asks each other."""
    start = next(i for i, row in enumerate(rows) if len(row.cells) == 2)
    rows = [row for row in rows[start:] if not is_comment(row, 2)]
    if rows and all(map(WORD_HEADINGS.fullmatch, rows[0].cells)) and is_header(rows[0].cells):
        rows = rows[1:]
    if len(rows) > MOST_RELATION_PAIRS:
        raise InputError(f"{path}: a relation may have up to {MOST_RELATION_PAIRS:,} pairs, since each asks each other")
    pairs = [(cells[0], tuple(filter(None, map(str.strip, cells[-1].split("/"))))) for _, cells in rows]
    for (line, cells), (_, answers) in zip(rows, pairs, strict=True):
        if len(cells) != 2 or not answers:
            raise InputError(f"{path}, line {line}: expected a word and its answers, not {' '.join(cells)[:80]!r}")
    return [Question(Path(path).stem, a, b[0], c, answers) for (a, b), (c, answers) in itertools.permutations(pairs, 2)]


def is_header(cells: list[str]) -> bool:
    """`a b c d` could as well be a question about letters."""
    return any(len(cell) > 1 for cell in cells)
