"""FactCC's corruptions."""

import json
import random

import pytest

from spacy_fusion import InputError
from spacy_fusion_train.commands.factcc import corrupt
from spacy_fusion_train.data.claims import read_claims
from spacy_fusion_train.data.corrupt import (
    Edit,
    Entity,
    add_noise,
    added_negations,
    corrupt_row,
    entity_edits,
    is_supported,
    make_pair,
    pronoun_edits,
    removed_negations,
)
from spacy_fusion_train.data.records import Row

SOURCES = (
    "Maria Lopez said on Monday that she had sold 40 boats to buyers in France, but the yard is not profitable.",
    "Peter Grant bought 12 boats on Friday and took them to Norway.",
)
ROW = Row("a", SOURCES, "Maria Lopez said on Monday that she had sold 40 boats.")


def applied(claim, edits):
    return {claim[: edit.start] + edit.replacement + claim[edit.end :] for edit in edits}


def test_an_entity_becomes_a_different_one_of_its_kind():
    claim = "Ann Lee sold 40 boats on Monday."
    entities = [Entity("Ann Lee", "PERSON", 0), Entity("40", "CARDINAL", 13), Entity("Monday", "DATE", 25)]
    others = {"Dr Lee": "PERSON", "Bo Ek": "PERSON", "Oslo": "GPE", "about 40": "CARDINAL", "12": "CARDINAL"}
    substitutes = [*entities, Entity("Friday", "DATE", 0), *(Entity(text, label, 0) for text, label in others.items())]
    edits = [(edit.kind, edit.replacement) for edit in entity_edits(claim, entities, substitutes)]
    assert edits == [("entity", "Bo Ek"), ("number", "12"), ("date", "Friday")]


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("Now she is here.", {"Now he is here."}),
        ("Then she sailed.", {"Then he sailed.", "Then they sailed."}),
        ("Ann sold her boat.", {"Ann sold his boat.", "Ann sold their boat."}),
        ("Bo met her in Oslo.", {"Bo met him in Oslo.", "Bo met them in Oslo."}),
        ("Bo sold his boat in the US.", set()),
    ],
)
def test_a_pronoun_keeps_its_case_and_must_be_known_from_the_sources(claim, expected):
    assert applied(claim, pronoun_edits(claim, ["She left the US."])) == expected


@pytest.mark.parametrize(
    ("plain", "negated"),
    [("It will sail.", {"It will not sail.", "It won't sail."}), ("It is old.", {"It is not old.", "It isn't old."})],
)
def test_negation_is_added_and_removed(plain, negated):
    assert applied(plain, added_negations(plain)) == negated
    for claim in negated:
        assert applied(claim, removed_negations(claim)) == {plain}
        assert not list(added_negations(claim))


@pytest.mark.parametrize(
    ("claim", "kind", "old", "new", "evidence"),
    [
        ("Rain hit Ann.", "entity", "Ann", "Bo Ek", "Bo Ek."),
        ("Ann sold boats.", "entity", "Ann", "Bo Ek", "boats."),
        ("Boats cost 2,000 euros.", "number", "2,000", "2,500", "500 euros."),
        ("Boats sank Monday.", "date", "Monday", "the next day", "next day."),
        ("Oak is cheap.", "negation added", "is", "is not", "not cheap."),
        ("Oak isn't cheap.", "negation removed", "isn't", "is", "cheap."),
    ],
)
def test_a_pair_says_where_a_prefix_becomes_wrong(claim, kind, old, new, evidence):
    start = claim.index(old)
    pair = make_pair(claim, Edit(kind, start, start + len(old), new), "source", random.Random(0))
    assert (pair.faithful, pair.corrupt, pair.edit_start) == (claim, claim.replace(old, new), start)
    assert pair.corrupt[pair.wrong_from :] == evidence


def test_noise_deletes_and_doubles_a_few_words_but_no_negation():
    original = [word for number in range(500) for word in (f"w{number}", "not")]
    noisy = add_noise(" ".join(original), random.Random(0)).split()
    assert noisy.count("not") == 500
    assert 0 < len(set(original) - set(noisy)) < 50
    assert any(noisy.count(word) == 2 for word in original)


@pytest.mark.parametrize(
    "target", ["Ivan sold 40 boats.", "Lopez sold 41 boats.", "Lopez regrets selling cheap, leaky boats."]
)
def test_a_reference_that_goes_beyond_its_sources_is_no_positive(target):
    assert is_supported(ROW)
    assert not is_supported(Row("a", SOURCES, target))


def test_twins_differ_only_from_the_edit_and_every_kind_occurs():
    pairs = [pair for seed in range(60) for pair in corrupt_row(ROW, seed).pairs]
    assert {pair.kind.split()[0] for pair in pairs} == {"entity", "number", "date", "pronoun", "negation"}
    for pair in pairs:
        assert pair.faithful != pair.corrupt
        assert pair.faithful[: pair.edit_start] == pair.corrupt[: pair.edit_start]


def test_the_command_writes_what_the_seed_says_and_a_later_format_is_refused(tmp_path):
    rows, claims = tmp_path / "rows.jsonl", tmp_path / "claims.jsonl"
    rows.write_text(ROW.to_json())
    corrupt([rows], claims, seed=3, workers=1)
    assert list(read_claims(claims)) == [corrupt_row(ROW, 3)]
    claims.write_text(json.dumps(json.loads(claims.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="later release"):
        list(read_claims(claims))
