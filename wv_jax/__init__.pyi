from . import datasets as datasets
from .analysis.analogies import (
    AnalogyReport as AnalogyReport,
    evaluate_analogies as evaluate_analogies,
    report_analogies as report_analogies,
)
from .analysis.benchmark_files import (
    Example as Example,
    Pair as Pair,
    Question as Question,
    read_pairs as read_pairs,
    read_questions as read_questions,
)
from .analysis.bias import (
    Direction as Direction,
    bias_direction as bias_direction,
    direct_bias as direct_bias,
    projections as projections,
    weat as weat,
)
from .analysis.comparing import compare as compare
from .analysis.debiasing import Recovery as Recovery, debias as debias
from .analysis.meaning import evaluate_senses as evaluate_senses, evaluate_sentences as evaluate_sentences
from .analysis.plots import (
    plot_losses as plot_losses,
    plot_projections as plot_projections,
    plot_words as plot_words,
    save_figure as save_figure,
)
from .analysis.probe import evaluate_probe as evaluate_probe, train_probe as train_probe
from .analysis.ranking import evaluate_retrieval as evaluate_retrieval
from .analysis.resampling import Difference as Difference, Score as Score
from .analysis.similarity import evaluate_similarity as evaluate_similarity
from .analysis.swapping import decision_gap as decision_gap, rebalance as rebalance
from .analysis.text_files import (
    Collection as Collection,
    SensePair as SensePair,
    Usage as Usage,
    read_collection as read_collection,
    read_senses as read_senses,
    read_sentence_pairs as read_sentence_pairs,
)
from .analysis.word_lists import (
    read_examples as read_examples,
    read_weat_sets as read_weat_sets,
    read_word_pairs as read_word_pairs,
    read_words as read_words,
)
from .encoders.bert import Bert as Bert
from .encoders.bilm import BiLM as BiLM
from .encoders.pretrained import load_bert as load_bert
from .errors import (
    DivergenceError as DivergenceError,
    InputError as InputError,
    UnknownWordError as UnknownWordError,
    WvError as WvError,
    WvWarning as WvWarning,
)
from .linalg import truncated_svd as truncated_svd
from .losses.glove import GloveParams as GloveParams, glove_loss as glove_loss
from .losses.output_layers import PairWeights as PairWeights
from .losses.word2vec import (
    Params as Params,
    cbow_loss as cbow_loss,
    cbow_negative_loss as cbow_negative_loss,
    sgns_loss as sgns_loss,
    skipgram_loss as skipgram_loss,
)
from .models.bilm import bilm as bilm
from .models.cbow import cbow as cbow
from .models.configs import (
    BiLMConfig as BiLMConfig,
    FastTextConfig as FastTextConfig,
    GloveConfig as GloveConfig,
    Word2VecConfig as Word2VecConfig,
)
from .models.fasttext import fasttext as fasttext
from .models.glove import (
    glove as glove,
    glove_adagrad as glove_adagrad,
)
from .models.lsa import lsa as lsa
from .models.one_hot import one_hot as one_hot
from .models.pairs import skipgram_pairs as skipgram_pairs
from .models.ppmi import pmi as pmi, ppmi as ppmi, ppmi_svd as ppmi_svd
from .models.registry import get_default_settings as get_default_settings
from .models.skipgram import skipgram as skipgram
from .models.train import train as train
from .nn.transformer import bert_states as bert_states
from .retrieval.encoders import load_encoder as load_encoder
from .retrieval.index import Index as Index
from .retrieval.passages import Hit as Hit
from .text.cooccurrence import count_cooccurrences as count_cooccurrences
from .text.corpus import Corpus as Corpus, oov_rate as oov_rate
from .text.files import (
    read_lines as read_lines,
    replacing as replacing,
    require_writable as require_writable,
    write_lines as write_lines,
)
from .text.ngrams import Ngrams as Ngrams
from .text.parallel import usable_cores as usable_cores
from .text.registry import load_tokenizer as load_tokenizer
from .text.subword.tokenizer import Encoded as Encoded, SubwordTokenizer as SubwordTokenizer
from .text.subword.training import (
    Round as Round,
    trace_merges as trace_merges,
    train_merges as train_merges,
    train_tokenizer as train_tokenizer,
)
from .text.tokenizer import Tokenizer as Tokenizer
from .text.vocabulary import Vocabulary as Vocabulary
from .text.words import WhitespaceTokenizer as WhitespaceTokenizer, WordTokenizer as WordTokenizer
from .training.config import ExecutionConfig as ExecutionConfig
from .training.distributed import join_hosts as join_hosts
from .training.loop import fit as fit
from .training.objective import (
    Batch as Batch,
    Objective as Objective,
    Stack as Stack,
    gather as gather,
    into_steps as into_steps,
)
from .training.progress import Progress as Progress
from .training.step import State as State, init_state as init_state, make_step as make_step
from .training.transforms import scale_by_row as scale_by_row, scale_column as scale_column
from .training.update_mode import choose_mode as choose_mode
from .vectors.alignment import align as align
from .vectors.documents import fold_in as fold_in
from .vectors.embeddings import Embeddings as Embeddings
from .vectors.encoder import Encoder as Encoder, Occurrences as Occurrences
from .vectors.formats import load as load, require_savable as require_savable
from .vectors.sentences import Sif as Sif
from .vectors.sparse import SparseEmbeddings as SparseEmbeddings
