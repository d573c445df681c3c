"""Runs the named benchmarks, or all, and prints one table."""

import importlib
import sys

from gmail_ingest.cli.common import print_table

BENCHMARKS = {
    "pace": "polling:pace",
    "quota": "polling:quota",
    "idle": "polling:idle",
    "backlog": "polling:backlog",
    "real-mail": "importing:polled",
    "large-mail": "polling:large_mail",
    "takeout": "polling:after_a_takeout",
    "message": "pipeline:per_message",
    "import": "importing:against_peers",
    "import-again": "importing:reading_again",
    "import-beside": "importing:beside_the_daemon",
    "import-scale": "importing:at_scale",
    "erasure": "erasure:among_stored_texts",
    "erasure-directory": "erasure:in_a_directory",
    "new-contacts": "mail_shapes:new_contacts",
    "one-domain": "mail_shapes:one_domain",
    "directory": "mail_shapes:repeated_directory",
    "one-sender": "mail_shapes:one_sender",
    "console": "console:at_scale",
    "contact-files": "contact_files:at_scale",
    "outlets": "outlets:at_scale",
}


def main(names):
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"There is no benchmark {unknown.pop()}; choose among {', '.join(BENCHMARKS)}.")
    figures = []
    for name in names or BENCHMARKS:
        print(f"Running {name}", file=sys.stderr)
        module, _, function = BENCHMARKS[name].partition(":")
        for figure in getattr(importlib.import_module(f"benchmarks.{module}"), function)():
            print(f"  {figure.name}: {figure.measured}", file=sys.stderr)
            figures.append(figure)
    verdicts = {True: "met", False: "MISSED", None: ""}
    print_table(
        ("FIGURE", "MEASURED", "TARGET", ""),
        [(figure.name, figure.measured, figure.target, verdicts[figure.met]) for figure in figures],
    )


main(sys.argv[1:])
