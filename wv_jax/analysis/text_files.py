"""Reading the benchmarks that are made of texts: sentence pairs, words in context, and judged collections."""

import itertools
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from wv_jax.analysis.benchmark_files import Pair, Row, as_number, read_rows
from wv_jax.analysis.word_lists import read_table
from wv_jax.errors import InputError
from wv_jax.text.files import PathLike, read_lines
from wv_jax.text.sources import list_files

TRUTH = {"t": True, "true": True, "1": True, "f": False, "false": False, "0": False}
SENTENCE_HEADING = r"(sentence|sent|text|s)[ _]?[12ab]"
SCORE_HEADING = r"(\w+[ _])?(score|similarity|sim|label|gold|rating|relatedness)([ _]\w+)?"
HEADINGS = re.compile(f"{SENTENCE_HEADING}|{SCORE_HEADING}", re.IGNORECASE)
POSITIONS = re.compile(r"(\d+)-(\d+)")
CRANFIELD_FIELD = re.compile(r"\.([A-Z])(?: +(\d+))?", re.IGNORECASE)
CRANFIELD_GAINS = {1: 4, 2: 3, 3: 2, 4: 1, 5: 0, -1: 0}


class Usage(NamedTuple):
    """A word at `text[start:end]`."""

    text: str
    start: int
    end: int


class SensePair(NamedTuple):
    first: Usage
    second: Usage
    same: bool


class Collection(NamedTuple):
    """For each query, `gains` maps the places of its relevant documents to how relevant they are."""

    documents: list[str]
    queries: list[str]
    gains: list[dict[int, float]]


def read_sentence_pairs(path: PathLike, encoding: str = "utf-8") -> list[Pair]:
    """Rows of two texts and a score, in any order and among other columns, as STS-B's several editions have them."""
    lines = read_lines(path, encoding)

    def is_scored(row: Row) -> bool:
        return len(row.cells) >= 3 and any(as_number(cell) is not None for cell in row.cells)

    rows = max((read_table(lines, separator) for separator in "\t;,"), key=lambda rows: sum(map(is_scored, rows)))
    if not (scored := list(filter(is_scored, rows))):
        raise InputError(f"{path}: expected rows of two sentences and a score")
    [(width, _)] = Counter(len(row.cells) for row in scored).most_common(1)
    above = (row for row in rows if row.line < scored[0].line and len(row.cells) == width)
    header = next((row for row in above if any(map(HEADINGS.fullmatch, row.cells))), Row(0, [""] * width))
    first, second, score = sentence_columns(path, [row for row in scored if len(row.cells) == width], header.cells)
    body = [row for row in rows if row.line > header.line and (is_scored(row) or not row.cells[0].startswith("#"))]
    # Titles come before the first full row.
    body = list(itertools.dropwhile(lambda row: len(row.cells) < width or sum(map(bool, row.cells)) < 2, body))
    for line, cells in body:
        # The first edition adds notes to the end of some rows.
        fits = len(cells) == width or (len(cells) > width > 3 and score < first)
        if not (fits and cells[first] and cells[second] and as_number(cells[score]) is not None):
            raise InputError(f"{path}, line {line}: expected two sentences and a score, not {' '.join(cells)[:80]!r}")
    return [Pair(cells[first], cells[second], as_number(cells[score]) or 0.0) for _, cells in body]


def sentence_columns(path: PathLike, rows: list[Row], header: list[str]) -> tuple[int, int, int]:
    """By their headings, or else the two with clearly the most text and the numbers beside them."""
    columns = dict(enumerate(zip(*(row.cells for row in rows), strict=True)))
    numeric = [i for i, cells in columns.items() if sum(as_number(cell) is not None for cell in cells) > len(rows) / 2]
    amounts = {i: sum(map(len, set(cells))) for i, cells in columns.items() if i not in numeric}
    texts = [i for i in amounts if re.fullmatch(SENTENCE_HEADING, header[i], re.IGNORECASE)]
    if len(texts) != 2 and len(texts := list(amounts)) > 2:
        texts = [i for i in texts if amounts[i] > sorted(amounts.values())[-2] / 2]
    named = [i for i in numeric if re.fullmatch(SCORE_HEADING, header[i], re.IGNORECASE)]
    scores = named if any(header) else [i for i in numeric if i - 1 in texts or i + 1 in texts]
    if len(texts) != 2 or len(scores) != 1:
        raise InputError(
            f"{path}, line {rows[0].line}: cannot tell which columns are the two sentences and the score; "
            "head them sentence1, sentence2 and score"
        )
    return texts[0], texts[1], scores[0]


def read_senses(path: PathLike, encoding: str = "utf-8") -> list[SensePair]:
    """WiC's NAME.data.txt, with the answers of NAME.gold.txt beside it."""
    gold = Path(path).with_name(re.sub(r"(?i)data(?!.*data)", "gold", Path(path).name))
    rows = read_rows(path, encoding, 5)
    if gold == Path(path):
        raise InputError(f"{path}: WiC's files are named NAME.data.txt and NAME.gold.txt; give the first")
    gold = next((file for file in gold.parent.iterdir() if file.name.lower() == gold.name.lower()), gold)
    rows = rows[next((i for i, row in enumerate(rows) if any(map(POSITIONS.fullmatch, row.cells))), 0) :]
    answers = read_rows(gold, encoding, 1)
    answers = answers[next((i for i, row in enumerate(answers) if row.cells[0].lower() in TRUTH), 0) :]
    for line, cells in answers:
        if cells[0].lower() not in TRUTH:
            raise InputError(f"{gold}, line {line}: expected T or F, not {cells[0][:80]!r}")
    usages = [read_usages(path, row) for row in rows]
    if len(answers) != len(rows):
        raise InputError(f"{path} has {len(rows):,} rows and {gold} has {len(answers):,}")
    return [SensePair(*pair, TRUTH[answer.cells[0].lower()]) for pair, answer in zip(usages, answers, strict=True)]


def read_usages(path: PathLike, row: Row) -> tuple[Usage, Usage]:
    if len(row.cells) != 5 or not (positions := POSITIONS.fullmatch(row.cells[2])):
        raise InputError(
            f"{path}, line {row.line}: expected a word, its class, positions such as 2-0, and two sentences"
        )

    def usage(text: str, position: str) -> Usage:
        if int(position) >= len(tokens := list(re.finditer(r"\S+", text))):
            raise InputError(f"{path}, line {row.line}: {text[:80]!r} has no word at position {position}")
        return Usage(text, *tokens[int(position)].span())

    return usage(row.cells[3], positions[1]), usage(row.cells[4], positions[2])


def read_collection(folder: PathLike, encoding: str = "utf-8") -> Collection:
    """A folder in Cranfield's layout: documents in *.all*, queries in *.qry, and judgements in *qrel or *.rel."""

    def find(pattern: str, example: str) -> PathLike:
        found = [f for f in list_files(folder) if re.fullmatch(rf"(?i)({pattern})(\.txt)?(\.gz)?", Path(f).name)]
        if len(found) != 1:
            raise InputError(f"{folder} must be a folder with one file named like {example}, and has {len(found)}")
        return found[0]

    documents = read_records(find(r".*\.all(\.\d+)?", "cran.all.1400"), encoding)
    queries = read_records(find(r".*\.qry", "cran.qry"), encoding)
    rows = read_rows(judgements := find(r".*(qrels?|\.rel)", "cranqrel"), encoding, 3)
    places = {number: place for place, number in enumerate(documents)}  # but queries go by their place
    gains: list[dict[int, float]] = [{} for _ in queries]
    for line, cells in rows[next((i for i, row in enumerate(rows) if row.cells[0].isdecimal()), 0) :]:
        query, document, grade = map(int, cells) if re.fullmatch(r"\d+ \d+ -?\d", " ".join(cells)) else (0, 0, 0)
        if not (0 < query <= len(queries) and document in places and grade in CRANFIELD_GAINS):
            raise InputError(
                f"{judgements}, line {line}: expected a query from 1 to {len(queries)}, a document's "
                f"number and a grade from 1 to 5, not {' '.join(cells)[:80]!r}"
            )
        gains[query - 1][places[document]] = CRANFIELD_GAINS[grade]
    return Collection(list(documents.values()), list(queries.values()), gains)


def read_records(path: PathLike, encoding: str) -> dict[int, str]:
    """The text of each `.I` record from its `.W` on, by the record's number."""
    records: dict[int, list[str]] = {}
    words: list[str] = []
    wanted = False
    for place, line in enumerate(map(str.strip, read_lines(path, encoding)), 1):
        if not (mark := CRANFIELD_FIELD.fullmatch(line)):
            words += line.split() * wanted
        elif mark[1].upper() == "I" and mark[2]:
            if int(mark[2]) in records:
                raise InputError(f"{path}, line {place}: a second record {mark[2]}")
            words, wanted = records.setdefault(int(mark[2]), []), False
        else:  # Cranfield has stray marks inside its texts; other collections list citations under .X
            wanted = mark[1].upper() == "W" or (wanted and mark[1].upper() in "AB")
    if not records:
        raise InputError(f"{path}: expected records that start with a line such as `.I 1`")
    return {number: " ".join(text) for number, text in records.items()}
