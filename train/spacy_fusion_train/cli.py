"""The `spacy-fusion-train` command."""

from spacy_fusion.terminal import make_app, run
from spacy_fusion_train.commands import benchmark, documents, evaluate, events, factcc, fit, label, lebanoff, mine, yuan
from spacy_fusion_train.commands.shared import PROGRAM

app = make_app("Mine training rows, train fusers and selectors, and score them.")

for _command in (
    mine.mine,
    mine.sift,
    mine.split,
    label.label,
    factcc.corrupt,
    fit.fit,
    fit.fit_ranking,
    evaluate.evaluate,
    documents.evaluate_documents,
    evaluate.ablate,
    benchmark.benchmark,
    lebanoff.evaluate_links,
    events.evaluate_events,
    factcc.evaluate_checker,
    lebanoff.table1,
    yuan.table2,
    yuan.table6,
    yuan.faithful_search,
):
    app.command()(_command)


def main() -> None:
    run(app, PROGRAM)
