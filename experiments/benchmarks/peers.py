"""The peers' side of each benchmark, as commands, so that each runs in a process of its own."""

import itertools
import json
import shlex
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any


def gensim_train(corpus: str, output: str, cores: int, settings: dict[str, Any], model: str) -> None:
    from gensim.models import Word2Vec

    trained = Word2Vec(
        corpus_file=corpus,
        sg=int(model == "skipgram"),
        alpha=0.025 if model == "skipgram" else 0.05,  # the C tool's rates; gensim's 0.025 makes its CBOW worse
        vector_size=settings["dim"],
        window=settings["window"],
        negative=settings["negative"],
        epochs=settings["epochs"],
        seed=settings["seed"],
        workers=cores,
    )
    trained.wv.save_word2vec_format(output, binary=True)


def fasttext_train(corpus: str, output: str, cores: int, settings: dict[str, Any]) -> None:
    import fasttext

    options = {
        "dim": settings["dim"],
        "ws": settings["window"],
        "neg": settings["negative"],
        "epoch": settings["epochs"],
    }
    fasttext.train_unsupervised(corpus, "skipgram", thread=cores, verbose=0, **options).save_model(output)


def glove_train(corpus: str, output: str, cores: int, settings: dict[str, Any], tools: str) -> None:
    """`tools` is the folder of Stanford's four programs."""
    for command in [
        "vocab_count -min-count 5 < {corpus} > vocab",
        "cooccur -memory 4 -vocab-file vocab -window-size {window} < {corpus} > counts",
        "shuffle -memory 4 < counts > shuffled",
        "glove -input-file shuffled -vocab-file vocab -save-file vectors -x-max 10 -threads {cores} -iter {epochs} "
        "-vector-size {dim} -verbose 0",
    ]:
        command = command.format(corpus=shlex.quote(corpus), cores=cores, **settings)
        subprocess.run(f"{shlex.quote(tools)}/{command}", shell=True, check=True, cwd=Path(output).parent)
    Path(output).with_name("vectors.txt").replace(output)


def scipy_ppmi_svd(corpus: str, output: str, cores: int, settings: dict[str, Any]) -> None:
    import numpy as np
    from scipy.sparse import coo_array
    from sklearn.utils.extmath import randomized_svd

    numbers = defaultdict(itertools.count().__next__)
    with open(corpus, encoding="utf-8") as file:
        lines = [np.array(list(map(numbers.__getitem__, line.split())), np.int32) for line in file]
    ids, line_of = np.concatenate(lines), np.repeat(np.arange(len(lines), dtype=np.int32), list(map(len, lines)))
    frequencies = np.bincount(ids)
    order = np.argsort(-frequencies, kind="stable")
    size, ids = int((frequencies >= 5).sum()), np.argsort(order).astype(np.int32)[ids]
    ids, line_of, window, counts = ids[ids < size], line_of[ids < size], settings["window"], 0
    for distance in range(1, window + 1):
        weights = (line_of[distance:] == line_of[:-distance]) * np.float32((window + 1 - distance) / window)
        counts += coo_array((weights, (ids[distance:], ids[:-distance])), (size, size)).tocsr()
    matrix = counts + counts.T
    totals = matrix.sum(axis=1)
    contexts = totals**0.75 / (totals**0.75).sum()
    with np.errstate(divide="ignore"):
        matrix.data = np.log(matrix.data / np.repeat(totals, np.diff(matrix.indptr)) / contexts[matrix.indices]).clip(0)
    matrix.eliminate_zeros()
    left, singular, _ = randomized_svd(matrix, settings["dim"], random_state=settings["seed"])
    save(output, np.array(list(numbers), object)[order[:size]], left * singular**0.5)


def sklearn_lsa(corpus: str, output: str, cores: int, settings: dict[str, Any]) -> None:
    import numpy as np
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

    vectorizer = CountVectorizer(analyzer=str.split, dtype=np.float32)
    with open(corpus, encoding="utf-8") as file:
        counts = vectorizer.fit_transform(file)
    totals = np.ravel(counts.sum(axis=0))
    kept = np.argsort(-totals, kind="stable")[: (totals >= 5).sum()]
    svd = TruncatedSVD(settings["dim"], random_state=settings["seed"])
    svd.fit_transform(TfidfTransformer().fit_transform(counts[:, kept]))
    save(output, vectorizer.get_feature_names_out()[kept], svd.components_.T * svd.singular_values_)


def save(output: str, words: Any, vectors: Any) -> None:
    with open(output, "wb") as file:
        file.write(b"%d %d\n" % vectors.shape)
        rows = zip(words, vectors.astype("<f4", order="C"), strict=True)
        file.writelines(b"%b %b\n" % (word.encode(), vector.tobytes()) for word, vector in rows)


def gensim_scan(corpus: str) -> None:
    from gensim.models import Word2Vec

    Word2Vec().scan_vocab(corpus_file=corpus)


def gensim_load(path: str) -> Any:
    from gensim.models import KeyedVectors

    return KeyedVectors.load_word2vec_format(path, binary=path.endswith(".bin"))


def gensim_convert(source: str, target: str) -> None:
    gensim_load(source).save_word2vec_format(target, binary=target.endswith(".bin"))


def gensim_similar(vectors: str, word: str) -> None:
    gensim_load(vectors).most_similar(word)


def gensim_evaluate(vectors: str, pairs: str, questions: str) -> None:
    model = gensim_load(vectors)
    model.evaluate_word_pairs(pairs)
    model.evaluate_word_analogies(questions, restrict_vocab=30_000)


def gensim_embed(vectors: str, file: str, output: str) -> None:
    import numpy as np
    from gensim.utils import simple_preprocess

    model = gensim_load(vectors)
    texts = (simple_preprocess(line) or [""] for line in lines_of(file))
    np.save(output, [model.get_mean_vector(words, pre_normalize=False) for words in texts])


def sentence_transformers_embed(model: str, file: str, output: str) -> None:
    import numpy as np
    from sentence_transformers import SentenceTransformer

    np.save(output, SentenceTransformer(model, device="cpu", local_files_only=True).encode(lines_of(file)))


def tokenizers_train(path: str, algorithm: str, size: int) -> None:
    import tokenizers

    if algorithm == "wordpiece":
        peer = tokenizers.Tokenizer(tokenizers.models.WordPiece())
        peer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
        trainer = tokenizers.trainers.WordPieceTrainer(vocab_size=size, show_progress=False)
    else:
        peer = tokenizers.Tokenizer(tokenizers.models.BPE())
        peer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
        trainer = tokenizers.trainers.BpeTrainer(vocab_size=size, initial_alphabet=alphabet, show_progress=False)
    peer.train([str(path)], trainer)


def encode_with_tokenizers(file: str, lines: list[str]) -> None:
    import tokenizers

    peer = tokenizers.Tokenizer.from_file(str(file))
    encode = peer.encode_batch_fast if tokenizers.__version__.startswith("0.") else peer.compile().encode_batch
    for start in range(0, len(lines), 10_000):
        encode(lines[start : start + 10_000])


def tokenizers_encode(file: str, text: str) -> None:
    encode_with_tokenizers(file, lines_of(text))


def lines_of(file: str) -> list[str]:
    return Path(file).read_text("utf-8").split("\n")[:-1]


if __name__ == "__main__":
    globals()[sys.argv[1]](*json.loads(sys.argv[2]))
