"""Text through BERT's uncased pieces and back."""

import pytest

from spacy_fusion.fuse.uncased.pieces import PieceSpan, split_words, to_pieces
from spacy_fusion.fuse.uncased.recase import restore_text
from spacy_fusion.models.folder import load_tokenizer
from spacy_fusion.models.hub import fetch_pretrained
from spacy_fusion.records import Chain, Mention
from spacy_fusion_train.fit.recipe import load_recipe


@pytest.fixture(scope="module")
def tokenizer():
    model = load_recipe("trans-linking", "gpu").model
    return load_tokenizer(fetch_pretrained(model.base, model.revision))


def restored(tokenizer, written, *sources, plain_openers=frozenset()):
    ids = to_pieces(split_words(tokenizer, [written])).ids
    return restore_text(tokenizer, ids, sources, split_words(tokenizer, sources), plain_openers)


@pytest.mark.parametrize(
    "source",
    [
        "Zoë Muñoz paid €2.4m (about $2,600,000) for <5 µg at 10:30 a.m. in São Paulo.",
        "“It won’t sink,” McAdam’s U.S.-born co-pilot said — twice 🚢 — of the iPhone-sized 東京 model.",
        "A literal [SEP] or [MASK] is text.",
        "typed without capitals.",
    ],
)
def test_a_copied_source_comes_back_exactly(tokenizer, source):
    assert restored(tokenizer, source.lower().replace("[sep]", "[SEP]"), source) == source


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("munoz , a grower , lit fires .", "Muñoz, a grower, lit fires."),
        ("fires saved munoz ' s crop ( 40 % ) .", "Fires saved Muñoz's crop (40%)."),
        ('munoz said " the frost came " and left .', 'Muñoz said "the frost came" and left.'),
        ("munoz lit fires as the frost came to tessel .", "Muñoz lit fires as the frost came to Tessel."),
        ("the frost cost $ 1 , 200 . 50 in 1999 , 12 said .", "The frost cost $1,200.50 in 1999, 12 said."),
        ("a late - night frost came .", "A late-night frost came."),
    ],
)
def test_stretches_of_two_sources_are_joined_as_prose(tokenizer, written, expected):
    assert restored(tokenizer, written, "The frost came to Tessel.", "Zoë Muñoz lit fires.") == expected


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (["On Monday, police held the mayor’s son in Skärö."], "Police held the mayor’s son in Skärö."),
        (["In May, émigrés left."], "Émigrés left."),
        (["Sales rose in the U.S. last year.", "Pears sold well."], "Pears sold well in the U.S."),
        (["Rain fell on Tuesday.", "The pears fell."], "Rain fell on Tuesday. The pears fell."),
        (["Orr, of Napa, Calif., left.", "She won."], "Orr, of Napa, Calif. won."),
        (["Will Orr left.", "They met the actor."], "They met the actor Will Orr."),
        (["It shut in 1990.", "Then 100 people left."], "It shut in 1990, 100 people left."),
        (["Oslo was cold.", "It fell to -5 degrees."], "Oslo was -5 degrees."),
        (["Orr left.", "She leads the WHO."], "Orr, who leads, left."),
    ],
)
def test_case_and_spacing_hold_where_stretches_meet(tokenizer, sources, expected):
    assert restored(tokenizer, expected.lower(), *sources) == expected


def test_a_single_quote_that_opens_is_not_an_apostrophe(tokenizer):
    assert restored(tokenizer, "orr said : ' we won '", "Orr said so.", "'We won' was all.") == "Orr said: 'We won'"


def test_an_opening_word_keeps_its_capital_only_if_it_is_a_name(tokenizer):
    sources = "Growers lit fires.", "Marsh slept."
    written = "then growers lit fires and marsh slept."
    assert (
        restored(tokenizer, written, *sources, plain_openers={"Growers"}) == "Then growers lit fires and Marsh slept."
    )


def test_a_mention_grows_to_whole_words_and_a_chain_within_one_source_is_dropped(tokenizer):
    words = split_words(tokenizer, ["Skerrowby sank.", "It rose."])
    name, sentence = len(words[0].ids), len(words[0].ids) + 2
    chains = [Chain((Mention(0, 0, 9), Mention(0, 10, 14))), Chain((Mention(1, 0, 2), Mention(0, 2, 4)))]
    assert name > 1
    assert to_pieces(words, chains).chains == ((PieceSpan(0, 0, name), PieceSpan(1, sentence, sentence + 1)),)
