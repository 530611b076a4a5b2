"""Count what stands between the spaces and ASCII punctuation of texts, at the speed of compiled code."""

import string
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicrates.estimators.numerics.compiling import compiled

_BLOCK = 1 << 23  # bytes
_SPACE, _END = 32, 255  # UTF-8 never has the byte 255, so it can end a text
_KEPT = (string.ascii_letters + string.digits + "'_").encode() + bytes(range(128, 256))
_FOLD = bytes(byte if byte in _KEPT else _SPACE for byte in range(256)).lower()


def count_chunks(texts: Iterable[str]) -> tuple[list[str], list[csr_array]]:
    """The distinct chunks, with ASCII in lower case, and blocks of rows that count them in each text.

    A row has an entry of 1 for each occurrence. Such repeats add up in a product.
    """
    known, parts = b"", []
    for block in _blocks(texts):
        # The known chunks go first, as a text of their own, and so keep their numbers.
        data = np.frombuffer(known + bytes([_END]) + block, np.uint8)
        numbers, ends, distinct = _number_chunks(data, block.count(_END) + 1)
        known = distinct.tobytes()
        parts.append((numbers[ends[0] :].copy(), ends - ends[0]))
    chunks = known.decode().split(" ")[:-1]
    ones = np.ones(max((len(numbers) for numbers, _ in parts), default=0), np.int32)
    return chunks, [
        csr_array((ones[: len(numbers)], numbers, ends), shape=(len(ends) - 1, len(chunks)))
        for numbers, ends in parts
    ]


def _blocks(texts: Iterable[str]) -> Iterator[bytearray]:
    block = bytearray()
    for text in texts:
        block += text.encode()
        block.append(_END)
        if len(block) >= _BLOCK:
            yield block.translate(_FOLD)
            block.clear()
    yield block.translate(_FOLD)


@compiled
def _number_chunks(
    data: NDArray[np.uint8], n_texts: int
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.uint8]]:
    """Each chunk's number, where each text's numbers end, and the distinct chunks with a space after each."""
    most = len(data) // 2 + 1
    numbers, ends = np.empty(most, np.int32), np.empty(n_texts, np.int32)
    distinct, starts = np.empty(len(data), np.uint8), np.zeros(most + 1, np.int32)
    slots = np.zeros(most + 1, np.int32)  # a hash table of numbers from 1, which can never be full
    start, n_chunks, n_distinct, text, code = 0, 0, 0, 0, 0
    for end in range(len(data)):
        if data[end] != _SPACE and data[end] != _END:
            code = ((code ^ data[end]) * 16777619) & 0xFFFFFFFF  # FNV-1a
            continue
        size = end - start
        if size:
            slot = (((code * 1540483477) & 0xFFFFFFFF) * len(slots)) >> 32
            while slots[slot]:
                first, same = starts[slots[slot] - 1], 0
                while same < size and distinct[first + same] == data[start + same]:
                    same += 1
                if same == size and distinct[first + size] == _SPACE:
                    break
                slot = (slot + 1) % len(slots)
            if not slots[slot]:
                first = starts[n_distinct]
                for place in range(size):
                    distinct[first + place] = data[start + place]
                distinct[first + size] = _SPACE
                n_distinct += 1
                slots[slot], starts[n_distinct] = n_distinct, first + size + 1
            numbers[n_chunks] = slots[slot] - 1
            n_chunks += 1
        if data[end] == _END:
            ends[text] = n_chunks
            text += 1
        start, code = end + 1, 0
    return numbers[:n_chunks], ends, distinct[: starts[n_distinct]]
