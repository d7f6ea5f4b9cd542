#!/usr/bin/env python3
"""Chinese words for fastfs: --analyzer 'jieba=exec:python3 jieba_tokens.py'.

It cuts as jieba's search mode does, and counts positions in characters. Whether that is what your application does
shows as `agreement` in fields/<field>/info.
"""

import json
import logging
import sys
from itertools import accumulate

import jieba  # type: ignore[import]


def tokens(text: str) -> list[tuple[str, int, int, int, int]]:
    offsets = [0, *accumulate(len(character.encode()) for character in text)]
    words = jieba.tokenize(text, mode="search")
    return [(word, start, offsets[start], offsets[end], end - start) for word, start, end in words]


def main() -> None:
    jieba.setLogLevel(logging.WARNING)
    for line in sys.stdin.buffer:
        print(json.dumps(tokens(json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
