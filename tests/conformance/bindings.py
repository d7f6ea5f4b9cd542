"""Drives whichever release of the Python package `tantivy` is on PYTHONPATH, through the steps in its arguments.

add DIR FILE      adds the JSON Lines of FILE as a segment
merge DIR         adds empty documents, a segment each, until tantivy's own policy has merged all segments
count DIR QUERY   prints how many documents match
read DIR          prints how many stored documents it could read
"""

import json
import sys
from pathlib import Path

import tantivy


def add(folder, lines):
    writer = tantivy.Index.open(folder).writer(50_000_000, 1)
    for line in lines:
        writer.add_json(line)
    writer.commit()
    writer.wait_merging_threads()


def merge(folder):
    for _ in range(8):
        add(folder, ["{}"])
        if len(json.loads(Path(folder, "meta.json").read_text())["segments"]) == 1:
            return
    sys.exit("tantivy did not merge the segments")


def search(folder, query):
    index = tantivy.Index.open(folder)
    searcher = index.searcher()
    return searcher, searcher.search(index.parse_query(query, []), max(searcher.num_docs, 1))


def read(folder):
    searcher, found = search(folder, "*")
    print(sum(searcher.doc(address) is not None for _, address in found.hits))


def main(words):
    for step in words:
        if step == "add":
            add(next(words), Path(next(words)).read_text().splitlines())
        elif step == "count":
            print(search(next(words), next(words))[1].count)
        else:
            {"merge": merge, "read": read}[step](next(words))


if __name__ == "__main__":
    main(iter(sys.argv[1:]))
