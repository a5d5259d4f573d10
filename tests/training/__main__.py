"""Train the main-content model: python -m tests.training SUITES DOCS. See docs/main-content.md."""

import argparse
from itertools import chain
from pathlib import Path

from crawler.content.classifier.model import MODEL_FILE
from tests.training import data, fit
from tests.training.examples import example_of


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.training", description=__doc__)
    parser.add_argument("suites", type=Path, help="the folder that holds wcxb/, snippets/ and pages/")
    parser.add_argument("docs", type=Path, help="the folder of Debian's manuals, usually /usr/share/doc")
    parser.add_argument("--output", type=Path, default=MODEL_FILE)
    parser.add_argument(
        "--without-fold",
        type=int,
        action="append",
        default=[],
        help=f"leave out these sites: 1 to {data.FOLDS}, or 0 for those set aside",
    )
    arguments = parser.parse_args()
    samples = chain(data.manuals(arguments.docs), data.suites_in(arguments.suites))
    examples = [example_of(sample) for sample in samples if sample.fold not in arguments.without_fold]
    arguments.output.write_bytes(fit.train([example for example in examples if example]))


if __name__ == "__main__":
    main()
