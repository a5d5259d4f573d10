"""Train the main-content model: python -m tests.training SUITES DOCS. See docs/main-content.md."""

import argparse
import os
from pathlib import Path

# Read when numpy loads. With more threads, sums are rounded differently and the model differs a little.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

from crawler.content.classifier.model import MODEL_FILE, Model
from tests.training import data, fit, scores
from tests.training.examples import example_of


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.training", description=__doc__)
    parser.add_argument("suites", type=Path, help="the folder that holds wcxb/, snippets/ and pages/")
    parser.add_argument("docs", type=Path, help="the folder of Debian's manuals, usually /usr/share/doc")
    parser.add_argument("--output", type=Path, default=MODEL_FILE)
    parser.add_argument("--cross-validate", action="store_true", help="print scores, and write no model")
    parser.add_argument("--seed", type=int, default=0, help="of the network's random numbers")
    arguments = parser.parse_args()
    samples = [*data.manuals(arguments.docs), *data.wiki(), *data.suites_in(arguments.suites)]
    examples = [(sample.fold, example) for sample in samples if (example := example_of(sample))]
    if not arguments.cross_validate:
        arguments.output.write_bytes(fit.train([example for _, example in examples], arguments.seed))
        return
    results = []
    for fold in range(data.FOLDS + 1):
        model = Model.unpack(fit.train([example for its, example in examples if its != fold], arguments.seed))
        results += [scores.result_of(sample, model) for sample in samples if sample.fold == fold]
    scores.report(results)


if __name__ == "__main__":
    main()
