"""The `spacy-fusion-train` command."""

from spacy_fusion.terminal import make_app, run
from spacy_fusion_train.commands import evaluate, fit, lebanoff, mine
from spacy_fusion_train.commands.shared import PROGRAM

app = make_app("Mine training rows, train fusers and selectors, and score them.")

for _command in (
    mine.mine,
    fit.fit,
    evaluate.evaluate,
    evaluate.benchmark,
    lebanoff.evaluate_links,
    lebanoff.table1,
):
    app.command()(_command)


def main() -> None:
    run(app, PROGRAM)
