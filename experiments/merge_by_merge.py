"""BPE beside WordPiece: their first merges, and how unknown words and tokens a word change with the vocabulary."""

from common import Experiment, panels

import wv_jax as wv

run = Experiment(__doc__)
lines = run.lines()
train, held_out = lines[: len(lines) * 9 // 10], lines[len(lines) * 9 // 10 :]
words = sum(len(wv.WordTokenizer().tokenize(line)) for line in held_out)
sizes = [320, 340] if run.quick else [1000, 2000, 4000, 8000, 16_000, 32_000]

example = ["huggingface hugging face hug hugger learning learner learners learn"]
for rounds in zip(*(wv.trace_merges(example, name, merges=6) for name in ("bpe", "wordpiece")), strict=True):
    bpe, piece = (f"{best.left} {best.right} ({float(best.score):.3g})" for best in (r.pairs[0] for r in rounds))
    print(f"Merge {rounds[0].number}: BPE {bpe:<20} WordPiece {piece}")

rows = []
for size in sizes:
    vocabulary = wv.Corpus.read(train, min_count=1, max_vocab=size).vocabulary
    rows.append([size, "words", wv.oov_rate(held_out, vocabulary), 1.0])
    for name in ("bpe", "wordpiece"):
        tokenizer = wv.train_tokenizer(train, name, vocab_size=size)
        unknown = wv.oov_rate(held_out, wv.Vocabulary(set(tokenizer.tokens) - {"[UNK]"}), tokenizer)
        rows.append([size, name, unknown, len(tokenizer.encode_batch(held_out).ids) / words])

header, (figure, grid) = ["Vocabulary", "Tokenizer", "Unknown rate", "Tokens a word"], panels(2)
for axes, column in zip(grid, (2, 3), strict=True):
    for name, marker in {"words": "s", "bpe": "o", "wordpiece": "x"}.items():
        axes.plot(sizes, [row[column] for row in rows if row[1] == name], marker=marker, label=name)
    axes.set(xscale="log", xlabel="vocabulary size", title=f"{header[column]}, on held-out text")
grid[0].legend()
run.write(header, rows, figure)
