import numpy as np
import pytest

import wv_jax as wv

SMALL = {"dim": 10, "window": 2, "sample": 0, "epochs": 4}


@pytest.mark.parametrize(
    ("suffix", "flags"), [(".wv", ""), (".bin", "--optimizer adamw --devices {two}"), (".wv", "--model cbow")]
)
def test_frozen_rows_keep_their_bytes_and_new_words_are_learned(
    command, template, suffix, flags, tmp_path, clamp_device_count
):
    old, start, text, frozen = (
        wv.train(template, **SMALL),
        *(tmp_path / n for n in (f"old{suffix}", "new.txt", "f.txt")),
    )
    old.save(start)
    text.write_text("\n".join(line.replace("cow", "emu") for line in template if "fuel" not in line))
    frozen.write_text("cat\r\n\r\ndog\r\nthe\r\n")
    flags = [
        "--init",
        start,
        "--freeze",
        frozen,
        "--window",
        2,
        "--sample",
        0,
        *flags.format(two=clamp_device_count(2)).split(),
    ]
    assert command.json("train", text, "-o", tmp_path / "new.wv", *flags)["vocabulary"] == 30
    new = wv.load(tmp_path / "new.wv")
    unchanged = {word for word in old if new[word].tobytes() == old[word].tobytes()}
    assert unchanged == {"cat", "dog", "the", "cow", "needs", "fuel"}
    assert {word for word, _ in new.nearest("emu", 3)} <= {"cat", "dog", "horse", "cow"}


def test_training_starts_from_the_given_vectors_and_frozen_rows_never_change(template):
    old, rows = wv.train(template, **SMALL), []
    new = wv.train(
        template, **SMALL, init=old, freeze=["the"], callback=lambda p: rows.append(np.array(p.params.input))
    )
    assert new.metadata["losses"][0] < old.metadata["losses"][0] - 0.1
    np.testing.assert_array_equal([table[0] for table in rows], [old["the"]] * 4)
    np.testing.assert_array_equal(new.vocabulary.counts, 2 * old.vocabulary.counts)
    with pytest.raises(wv.InputError, match="dim is 7"):
        wv.train(template, init=old, dim=7)
    with pytest.raises(wv.InputError, match="such as 'emu'"):
        wv.train(template, sample=0, init=old, freeze=["emu"])


@pytest.mark.filterwarnings("ignore:subsampling leaves")
@pytest.mark.parametrize(("first", "second"), [("glove", "skipgram"), ("skipgram", "glove"), ("glove", "glove")])
def test_any_model_starts_from_anothers_vectors(template, first, second):
    old = wv.train(template, first, dim=10, epochs=2, unknown="?", max_vocab=25)
    new = wv.train(template, second, init=old, epochs=1, learning_rate=1e-7)
    np.testing.assert_allclose(new.lookup(old.words), old.vectors, atol=1e-3)
    assert new.vocabulary.unknown == "?"
