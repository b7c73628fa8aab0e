"""The stored form of a job's trees.

Trees of one job share most of their splits, so each split is stored once, as a numbered *part* in
a compressed block. A tree's *shape* lists its parts: first one that stands for the root, whose yes
side holds the root's counts, then its splits in preorder.
"""

import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctree.model.candidates import ROW_SETS, Block
from mctree.model.tree import SplitTest, Tree, TreeNode

PACKED_FORMAT = 1

_OPS: tuple[Literal["<", "in", "missing"], ...] = ("<", "in", "missing")
_BLOCK_HEADER = struct.Struct("<BBHI")  # format, a bit for each row set present, classes, parts
_BLOCK_BYTES = 16_384  # before compression; one tree may need dozens of blocks


def part_dtype(n_classes: int, n_row_sets: int) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("parent_branch", "<i4"),  # 2 * the parent part's number, + 1 on its no side
            ("feature", "<u4"),
            ("op", "u1"),
            ("missing_goes_yes", "?"),
            ("threshold", "<f8"),
            ("category_bytes", "<u4"),  # the length of its bit set, after the block's last part
            ("labels", "<u2", (2,)),  # yes side, no side
            ("counts", "<u4", (2, n_row_sets, n_classes)),
        ]
    )


def pack_blocks(
    first: int, parts: NDArray[np.void], categories: Sequence[bytes], has_set: Sequence[bool]
) -> list[Block]:
    """Pack `parts`, numbered from `first`, each with its little-endian bit set of categories."""
    present = sum(1 << place for place, has in enumerate(has_set) if has)
    n_classes = parts["counts"].shape[-1]
    parts["category_bytes"] = [len(bits) for bits in categories]
    block_of_part = np.cumsum(parts["category_bytes"] + parts.itemsize) // _BLOCK_BYTES
    starts = np.unique(block_of_part, return_index=True)[1].tolist()
    return [
        Block(
            first + start,
            _BLOCK_HEADER.pack(PACKED_FORMAT, present, n_classes, end - start)
            + zlib.compress(parts[start:end].tobytes() + b"".join(categories[start:end]), 1),
        )
        for start, end in pairwise([*starts, len(parts)])
    ]


def pack_shapes(numbers: NDArray[np.int64], lengths: NDArray[np.int64]) -> list[bytes]:
    """Cut a run of part numbers into shapes of the given lengths."""
    width = max((int(numbers.max(initial=0)).bit_length() + 7) // 8, 1)
    digits = numbers.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :width].tobytes()
    header = bytes([PACKED_FORMAT, width])
    bounds = [0, *(np.cumsum(lengths) * width).tolist()]
    return [header + digits[start:end] for start, end in pairwise(bounds)]


class _Part(NamedTuple):
    parent_branch: int
    test: SplitTest
    sides: tuple[TreeNode, ...]  # yes and no, as leaves


def unpack_tree(shape: bytes, load_blocks: Callable[[Sequence[int]], Iterable[Block]]) -> Tree:
    """`load_blocks` is given part numbers, and returns at least the blocks that hold them."""
    _check_format(shape[0])
    width = shape[1]
    numbers = [
        int.from_bytes(shape[at : at + width], "little") for at in range(2, len(shape), width)
    ]
    parts = dict(item for block in load_blocks(numbers) for item in _read_parts(block, numbers))
    split_of_branch = {parts[number].parent_branch: number for number in numbers[1:]}
    nodes: list[TreeNode] = []

    def add(branch: int) -> int:
        node_id = len(nodes)
        nodes.append(parts[branch // 2].sides[branch % 2])
        if (number := split_of_branch.get(branch)) is not None:
            yes, no = add(2 * number), add(2 * number + 1)
            nodes[node_id] = replace(nodes[node_id], test=parts[number].test, yes=yes, no=no)
        return node_id

    add(2 * numbers[0])
    return Tree(tuple(nodes))


def _read_parts(block: Block, wanted: Sequence[int]) -> Iterator[tuple[int, _Part]]:
    _check_format(block.packed[0])
    _, present, n_classes, n_parts = _BLOCK_HEADER.unpack_from(block.packed)
    numbers = [number for number in wanted if 0 <= number - block.first < n_parts]
    if not numbers:
        return
    row_sets = [name for place, name in enumerate(ROW_SETS) if present >> place & 1]
    body = zlib.decompress(block.packed[_BLOCK_HEADER.size :])
    records = np.frombuffer(body, part_dtype(n_classes, len(row_sets)), n_parts)
    ends = records.nbytes + np.cumsum(records["category_bytes"], dtype=np.int64)
    for number in numbers:
        record, end = records[number - block.first], int(ends[number - block.first])
        bits = np.frombuffer(body[end - int(record["category_bytes"]) : end], np.uint8)
        yield number, _part(record, bits, row_sets)


def _part(record: Any, category_bits: NDArray[np.uint8], row_sets: Sequence[str]) -> _Part:
    parent_branch, feature, op, missing_goes_yes, threshold, _, labels, counts = record.item()
    categories = np.flatnonzero(np.unpackbits(category_bits, bitorder="little")).tolist()
    test = SplitTest(feature, _OPS[op], missing_goes_yes, threshold, frozenset(categories))
    sides = []
    for label, side_counts in zip(labels.tolist(), counts.tolist(), strict=True):
        by_set = dict(zip(row_sets, map(tuple, side_counts), strict=True))
        sides.append(TreeNode(label, by_set["train"], by_set.get("validation"), by_set.get("test")))
    return _Part(parent_branch, test, tuple(sides))


def _check_format(stored: int) -> None:
    if stored != PACKED_FORMAT:
        raise ValueError(f"This tree is packed in format {stored}, from a later release of mctree.")
