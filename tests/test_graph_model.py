"""The event graph model and its baselines, as tiny copies."""

from dataclasses import replace

import pytest
import torch

from spacy_fusion.fuse.bertsum.model import BertSumAbs, BertSumConfig
from spacy_fusion.fuse.graph.config import EventGraphConfig
from spacy_fusion.fuse.graph.flow import flow_attention, node_tendency, transition_matrix
from spacy_fusion.fuse.graph.inputs import salience_labels
from spacy_fusion.fuse.graph.model import EventGraphForFusion
from spacy_fusion.fuse.search import Search, beam_search
from spacy_fusion.fuse.uncased.pieces import PieceGraph, PieceNode, Pieces, PieceSpan

START, END, VOCABULARY = 1, 2, 20
SIZES = {"vocab_size": VOCABULARY, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 4}
SIZES |= {"intermediate_size": 16, "initializer_range": 0.5, "bos_token_id": START, "eos_token_id": END}
NODES = (
    PieceNode((PieceSpan(0, 0, 2),), ((5, 6),)),
    PieceNode((PieceSpan(0, 2, 3),), ((7,),)),
    PieceNode((PieceSpan(1, 4, 6),), ((9,), (10,))),  # a sink
    PieceNode(()),  # an implied predicate, with no edge either
)
SOURCES = [
    Pieces((5, 6, 7, 8, 9, 10, 11), breaks=(4,), graph=PieceGraph(NODES, ((0, 1), (1, 2)))),
    Pieces((13, 14, 15), graph=PieceGraph(NODES[:2])),
    Pieces((16, 17), breaks=(1,)),  # an empty graph
]
TARGETS = [(5, 6, 12, 10), (15, 14, 13, 4, 4, 7), (16,)]
VARIANTS = {
    "full": {},
    "no-kl": {"kl_loss": False},
    "no-flow": {"flow_attention": False},
    "no-graph-attention": {"graph_attention": False},
    "bert-lstm": {"graph_attention": False, "flow_attention": False},
}
KINDS = [*VARIANTS, "bertsum"]


def tiny(kind="full", **options):
    torch.manual_seed(0)
    if kind == "bertsum":
        return BertSumAbs(BertSumConfig(decoder_layers=2, decoder_heads=2, decoder_inner_size=8, **SIZES)).eval()
    config = EventGraphConfig(decoder_size=12, attention_size=8, **SIZES | VARIANTS[kind] | options)
    model = EventGraphForFusion(config).eval()
    for columns in (model.writer.graph_columns, model.writer.flow_columns):
        torch.nn.init.normal_(columns.weight, std=0.5)  # at zero, as they start, the graph would change nothing
    return model


def run(model, sources=SOURCES, targets=TARGETS):
    return model(**model.training_inputs(sources, targets))


def test_turning_the_graph_on_changes_nothing_until_it_is_trained(tmp_path):
    config = EventGraphConfig(decoder_size=12, attention_size=8, **SIZES | VARIANTS["bert-lstm"])
    plain = EventGraphForFusion(config).eval()
    plain.save_pretrained(tmp_path)
    full = EventGraphForFusion.from_pretrained(tmp_path, graph_attention=True, flow_attention=True)
    output = run(full)
    torch.testing.assert_close(output.logits, run(plain).logits, atol=1e-4, rtol=1e-4)
    output.loss.backward()
    assert full.writer.graph_columns.weight.grad.any()
    assert full.writer.flow_columns.weight.grad.any()


def test_flow_attention_on_three_nodes_is_as_worked_out_on_paper():
    # A leads to B and C, B to C, and C nowhere. A holds tokens 0 and 1, B token 2, C token 3, and none token 4.
    edges = torch.tensor([[[0, 1, 1], [0, 0, 1], [0, 0, 0]]]).bool()
    membership = torch.tensor([[[1, 1, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 1, 0]]]).bool()
    attention = torch.tensor([[[0.1, 0.3, 0.1, 0.1, 0.4]]])
    tendency = node_tendency(attention, membership, torch.full((1, 1, 3), 1 / 3))
    assert tendency.flatten().tolist() == pytest.approx([0.6, 0.2, 0.2], abs=1e-5)  # 0.3, 0.1 and 0.1, of 0.5
    # One move: B gets 0.3 and C 0.3 + 0.2, of the 0.8 that can move. Two moves: all is at C.
    stay, once, twice = torch.tensor([[0.6, 0.2, 0.2], [0, 0.375, 0.625], [0, 0, 1]])
    flow = flow_attention(tendency, transition_matrix(edges), torch.tensor([[[0.5, 0.3, 0.2]]]))
    torch.testing.assert_close(flow[0, 0], 0.5 * stay + 0.3 * once + 0.2 * twice, atol=1e-5, rtol=0)

    at_the_sink = torch.tensor([[[0.0, 0, 1]]])
    assert torch.equal(flow_attention(at_the_sink, transition_matrix(edges), at_the_sink), at_the_sink)


def test_every_attention_sums_to_one_and_puts_nothing_on_padding():
    model = tiny()
    output = run(model)
    inputs = model.source_inputs(SOURCES)
    lengths = inputs["source_lengths"], inputs["node_counts"], inputs["node_counts"]
    assert inputs["node_counts"].tolist() == [4, 2, 1]
    for attention, real in zip(output.attentions, lengths, strict=True):
        torch.testing.assert_close(attention.sum(-1), torch.ones(attention.shape[:2]))
        assert all(row[:, length:].sum() == 0 for row, length in zip(attention, real, strict=True))
    output.loss.backward()
    assert all(weight.grad is None or weight.grad.isfinite().all() for weight in model.parameters())


def test_a_node_sees_only_its_tokens_and_neighbours_and_a_token_sees_no_node():
    model = tiny()
    model.set_attn_implementation("eager")
    seen = []
    for layer in model.bert.encoder.layer:
        layer.attention.self.register_forward_hook(lambda _, __, output: seen.append(output[1]))
    model.encode(**model.source_inputs(SOURCES))
    tokens = 9  # an end token follows each source, so the second starts at 5
    expected = [set(range(tokens))] * tokens + [{0, 1, 9, 10}, {2, 9, 10, 11}, {5, 6, 10, 11}, {12}]
    assert len(seen) == 2
    for weights in seen:
        assert [set(row.nonzero()[:, 0].tolist()) for row in weights[0].sum(0)] == expected


def test_the_order_of_the_nodes_does_not_matter_but_the_direction_of_the_edges_does():
    model, source = tiny(), SOURCES[0]

    def logits(nodes, edges):
        return run(model, [replace(source, graph=PieceGraph(nodes, edges))], TARGETS[:1]).logits

    usual = logits(NODES, ((0, 1), (1, 2)))
    torch.testing.assert_close(logits(NODES[::-1], ((3, 2), (2, 1))), usual, atol=1e-4, rtol=1e-4)
    assert not torch.allclose(logits(NODES, ((1, 0), (2, 1))), usual, atol=1e-2)


@pytest.mark.parametrize("kind", KINDS)
@torch.no_grad()
def test_a_batch_equals_its_rows_run_alone(kind):
    model = tiny(kind)
    alone = [run(model, [source], [target]).logits for source, target in zip(SOURCES, TARGETS, strict=True)]
    torch.testing.assert_close(run(model).logits, torch.cat(alone), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
@torch.no_grad()
def test_search_gives_each_hypothesis_the_score_that_training_would(kind):
    model = tiny(kind)
    search = Search(END, beams=3, max_tokens=40, length_penalty=0)
    model.cls.predictions.bias[END] = 3
    found = beam_search(model.start_decoding(SOURCES), torch.tensor([5, 1, 3]), search)
    for source, hypotheses in zip(SOURCES, found, strict=True):
        assert all(one.is_finished for one in hypotheses)
        for one in hypotheses:
            output = run(model, [source], [one.ids])
            loss = output.loss if kind == "bertsum" else output.losses["generation"]
            assert one.score == pytest.approx(-loss.item() * (len(one.ids) + 1), abs=1e-3)


@pytest.mark.parametrize(
    ("kind", "extra"),
    [
        ("full", {"salience", "kl"}),
        ("no-kl", {"salience"}),
        ("no-flow", {"salience"}),
        ("no-graph-attention", {"salience"}),
        ("bert-lstm", set()),
    ],
)
def test_each_variant_adds_up_its_own_losses(kind, extra):
    output = run(tiny(kind))
    assert set(output.losses) == {"generation", "coverage"} | extra
    assert all(loss > 0 for loss in output.losses.values())
    torch.testing.assert_close(output.loss, sum(output.losses.values()))


def test_the_kl_loss_runs_from_the_graph_attention_to_the_flow():
    output = run(tiny(), SOURCES[1:2], TARGETS[1:2])
    _, graph, flow = (torch.distributions.Categorical(attention[0]) for attention in output.attentions)
    torch.testing.assert_close(output.losses["kl"], torch.distributions.kl_divergence(graph, flow).mean())


def test_the_flow_starts_from_the_attention_of_the_step_before():
    model = tiny()
    model.writer.flow_gate.weight.data.zero_()
    model.writer.flow_gate.bias.data = torch.tensor([50.0, 0, 0])  # always stay
    inputs = model.source_inputs(SOURCES[:1])
    attention, _, flow = run(model, SOURCES[:1], TARGETS[:1]).attentions
    most_attended = (attention[0, :-1, None] * inputs["membership"]).amax(-1)  # [steps, nodes]
    torch.testing.assert_close(flow[0, 1:], most_attended / most_attended.sum(-1, keepdim=True), atol=1e-3, rtol=0)
    torch.testing.assert_close(flow[0, 0], torch.full((4,), 0.25))


def test_coverage_sums_all_earlier_attention_steers_the_next_and_is_charged_for():
    model = tiny()
    output = run(model, SOURCES[:1], TARGETS[:1])
    attention = output.attentions[0][0]  # [steps, tokens]
    earlier = attention.cumsum(0) - attention
    torch.testing.assert_close(output.losses["coverage"], torch.minimum(attention, earlier).sum(-1).mean())

    model.writer.covered.weight.data.zero_()
    unsteered = run(model, SOURCES[:1], TARGETS[:1]).attentions[0][0]
    assert torch.equal(unsteered[0], attention[0])
    assert not torch.allclose(unsteered[1], attention[1], atol=1e-4)


def test_the_salience_loss_is_against_the_nodes_that_the_target_draws_on():
    model = tiny()
    memory, _ = model.encode(**model.source_inputs(SOURCES[:1]))
    chances = model.writer.salience(memory.nodes).sigmoid().flatten()
    expected = -torch.stack([chances[0], 1 - chances[1], chances[2], 1 - chances[3]]).log().mean()
    torch.testing.assert_close(run(model, SOURCES[:1], TARGETS[:1]).losses["salience"], expected, atol=1e-4, rtol=1e-4)


def test_a_node_is_salient_if_the_target_has_a_whole_content_word_of_it():
    assert salience_labels(SOURCES[0], (5, 6, 12, 10)) == [1, 0, 1, 0]
    assert salience_labels(SOURCES[0], (5, 7, 6, 19)) == [0, 1, 0, 0]


def test_bert_lstm_reads_no_graph_and_the_output_layer_is_berts_embeddings():
    model = tiny("bert-lstm")
    assert not model.reads_graph
    assert torch.equal(run(model).logits, run(model, [replace(one, graph=PieceGraph()) for one in SOURCES]).logits)
    assert model.get_output_embeddings().weight is model.bert.embeddings.word_embeddings.weight
