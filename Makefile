PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# For training: the corpora that docs/training.md lists, and cpu, gpu or gpu-adapter.
DATA ?= data
PROFILE ?= cpu
# Options for the tables, such as --sample 1000 or --device cuda.
TABLE ?=
FIT := $(BIN)/spacy-fusion-train fit --profile $(PROFILE)
LABEL := $(BIN)/spacy-fusion-train label --fuser runs/fuser

.PHONY: run test lint setup data weights table1 table2

run: $(VENV)/installed
	@$(BIN)/spacy-fusion download --fuser default
	@$(BIN)/spacy-fusion summarize examples/ferry.txt --cite

test: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(VENV)/installed
	@$(BIN)/spacy-fusion download

$(VENV)/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Python 3.11 or later is needed; try make PYTHON=python3.11.")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[documents,train,benchmark,ray,spacy-transformers,dev]'
	@touch $@

data: $(VENV)/installed
	$(BIN)/spacy-fusion-train mine $(DATA)/cnn/train-*.jsonl.gz --max-sources 3 --chains \
		--output runs/data/cnn.jsonl --held-out runs/data/cnn-dev.jsonl --held-out-share 0.01
	$(BIN)/spacy-fusion-train mine $(DATA)/fusion/cnndm-val.tsv.gz \
		--exclude $(DATA)/fusion/poc-test.tsv.gz --exclude $(DATA)/cnn/val.jsonl.gz \
		--output runs/data/cnndm.jsonl --held-out runs/data/cnndm-dev.jsonl
	$(BIN)/spacy-fusion-train mine $(DATA)/fusion/wikisplit-train.jsonl.gz --tokenised \
		--output runs/data/wikisplit.jsonl
	$(BIN)/spacy-fusion-train split runs/data/cnn.jsonl --limit 50000 --output runs/data/split.jsonl
	$(BIN)/spacy-fusion-train corrupt runs/data/cnndm.jsonl --extra runs/data/cnn.jsonl --extra-rows 30000 \
		--output runs/data/claims.jsonl
	$(BIN)/spacy-fusion-train corrupt runs/data/cnndm-dev.jsonl --output runs/data/claims-dev.jsonl
	$(BIN)/spacy-fusion-train corrupt $(DATA)/fusion/cnndm-test.tsv.gz --output runs/data/claims-test.jsonl
	ln -sfn $(abspath $(DATA)) runs/data/corpora

weights: data
	$(FIT) selector --data $(DATA) --output runs/selector
	$(FIT) fuser --data runs/data --output runs/fuser
	$(BIN)/spacy-fusion-train fit-ranking runs/data/cnndm-dev.jsonl --fuser runs/fuser
	$(FIT) links --data runs/data --output runs/links
	$(LABEL) runs/data/cnn.jsonl --sample 700 --output runs/data/verdicts-cnn.jsonl
	$(LABEL) runs/data/cnndm.jsonl --sample 450 --output runs/data/verdicts-cnndm.jsonl
	$(LABEL) runs/data/cnn.jsonl --sources 1 --sample 200 --output runs/data/verdicts-singles.jsonl
	$(LABEL) runs/data/wikisplit.jsonl --sample 80 --output runs/data/verdicts-wikisplit.jsonl
	$(LABEL) runs/data/cnn-dev.jsonl --sample 60 --output runs/data/verdicts-dev.jsonl
	$(FIT) entailment --data runs/data --output runs/entailment

table1: data
ifeq ($(PROFILE),cpu)
	$(FIT) transformer-start --data runs/data --output runs/transformer-start
endif
	for recipe in transformer trans-linking trans-sharerepr pointer-generator; do \
		$(FIT) $$recipe --data runs/data --output runs/$$recipe || exit; \
	done
	$(BIN)/spacy-fusion-train table1 --data $(DATA) --outputs runs/outputs $(TABLE)

table2: data
	$(FIT) factcc-prefix --data runs/data --output runs/factcc-prefix
ifeq ($(PROFILE),cpu)
	$(FIT) factcc-start --data runs/data --output runs/factcc-start
	$(FIT) event-graph-start --data runs/data --output runs/event-graph-start
endif
	for recipe in factcc pointer-generator bert-lstm bertsumabs event-graph \
			event-graph-no-kl event-graph-no-flow event-graph-no-graph-attention; do \
		$(FIT) $$recipe --data runs/data --output runs/$$recipe || exit; \
	done
	$(BIN)/spacy-fusion-train table2 --data $(DATA) --outputs runs/outputs $(TABLE)
