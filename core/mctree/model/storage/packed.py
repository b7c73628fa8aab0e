"""The stored form of a job's trees.

Trees of one job share most of their splits, so each split is stored once, as a numbered *part* in
a compressed block. A tree's *shape* lists its parts: first one that stands for the root, whose yes
side holds the root's counts, then its splits in preorder.
"""

import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import compress, pairwise, repeat
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctree.messages import refuse_unknown_format
from mctree.model.candidates import Block
from mctree.model.tree import ROW_SETS, SplitTest, Sums, Tree, TreeNode

PACKED_FORMAT = 3  # format 1 has no weights
_FIRST_WITH_SEEN = 3

BlockLoader = Callable[[Sequence[int]], Iterable[Block]]

_OPS: tuple[Literal["<", "in", "missing"], ...] = ("<", "in", "missing")
# The format, a bit for each flag of `Contents`, the classes or else `n_target`, and the parts.
_BLOCK_HEADER = struct.Struct("<BBHI")
_BLOCK_BYTES = 16_384  # before compression; one tree may need dozens of blocks


class Contents(NamedTuple):
    """What the parts of a block hold. Each sequence has a flag for each of ROW_SETS."""

    n_classes: int
    has_counts: Sequence[bool]
    has_weights: Sequence[bool]
    n_target: int = 0  # the length of `Sums.target`, which only an outcome of one label has

    def part_dtype(self) -> np.dtype[np.void]:
        return np.dtype(
            [
                ("parent_branch", "<i4"),  # 2 * the parent part's number, + 1 on its no side
                ("feature", "<u4"),
                ("op", "u1"),
                ("missing_goes_yes", "?"),
                ("threshold", "<f8"),
                ("category_bytes", "<u4"),  # the length of its bit sets, after the last part
                ("labels", "<u2", (2,)),  # yes side, no side
                ("counts", "<u4", (2, sum(self.has_counts), self.n_classes)),
                # [side, row set, (weights, their squares), class]
                ("weights", "<f8", (2, sum(self.has_weights), 2, self.n_classes)),
                ("target", "<f8", (2, sum(self.has_counts), self.n_target)),
            ]
        )


def pack_blocks(
    first: int,
    parts: NDArray[np.void],
    listed: Sequence[bytes],
    seen: Sequence[bytes],
    contents: Contents,
) -> list[Block]:
    """Pack `parts`, numbered from `first`, each with two equally long little-endian bit sets."""
    categories = [b"".join(pair) for pair in zip(listed, seen, strict=True)]
    flags = (*contents.has_counts, *contents.has_weights, contents.n_target > 0)
    width = contents.n_target or contents.n_classes
    present = sum(1 << place for place, has in enumerate(flags) if has)
    parts["category_bytes"] = [len(bits) for bits in categories]
    block_of_part = np.cumsum(parts["category_bytes"] + parts.itemsize) // _BLOCK_BYTES
    starts = np.unique(block_of_part, return_index=True)[1].tolist()
    return [
        Block(
            first + start,
            _BLOCK_HEADER.pack(PACKED_FORMAT, present, width, end - start)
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
    seen: frozenset[int] | None
    sides: tuple[TreeNode, TreeNode]  # yes and no, as leaves


def unpack_tree(shape: bytes, load_blocks: BlockLoader) -> Tree:
    return unpack_trees([shape], load_blocks)[0]


def unpack_trees(shapes: Sequence[bytes], load_blocks: BlockLoader) -> list[Tree]:
    """`load_blocks` is given part numbers, and returns at least the blocks that hold them."""
    listed = [_part_numbers(shape) for shape in shapes]
    wanted = np.array(sorted(set().union(*listed)), np.int64)
    blocks = load_blocks(wanted.tolist()) if shapes else ()
    parts = dict(item for block in blocks for item in _read_parts(block, wanted))
    return [_assemble(numbers, parts) for numbers in listed]


def _part_numbers(shape: bytes) -> list[int]:
    refuse_unknown_format("tree", shape[0], PACKED_FORMAT)
    digits = np.frombuffer(shape, np.uint8, offset=2).reshape(-1, shape[1])
    return list((digits @ 256 ** np.arange(shape[1])).tolist())


def _assemble(numbers: Sequence[int], parts: Mapping[int, _Part]) -> Tree:
    split_of_branch = {parts[number].parent_branch: number for number in numbers[1:]}
    nodes: list[TreeNode] = []

    def add(branch: int) -> int:
        node_id, side = len(nodes), parts[branch // 2].sides[branch % 2]
        nodes.append(side)
        if (number := split_of_branch.get(branch)) is not None:
            part, yes, no = parts[number], add(2 * number), add(2 * number + 1)
            sums = side.train, side.validation, side.test_rows
            nodes[node_id] = TreeNode(side.label, *sums, part.test, yes, no, part.seen)
        return node_id

    add(2 * numbers[0])
    return Tree(tuple(nodes))


def _read_parts(block: Block, wanted: NDArray[np.int64]) -> Iterator[tuple[int, _Part]]:
    refuse_unknown_format("tree", block.packed[0], PACKED_FORMAT)
    packed_format, present, width, n_parts = _BLOCK_HEADER.unpack_from(block.packed)
    numbers = wanted[slice(*wanted.searchsorted([block.first, block.first + n_parts]))]
    *flags, has_target = (bool(present >> place & 1) for place in range(2 * len(ROW_SETS) + 1))
    n_classes, n_target = (1, width) if has_target else (width, 0)
    contents = Contents(n_classes, flags[: len(ROW_SETS)], flags[len(ROW_SETS) :], n_target)
    body = zlib.decompress(block.packed[_BLOCK_HEADER.size :])
    records = np.frombuffer(body, contents.part_dtype(), n_parts)
    ends = records.nbytes + np.cumsum(records["category_bytes"], dtype=np.int64)
    records, ends = records[numbers - block.first], ends[numbers - block.first]
    columns = (records[name].tolist() for name in records.dtype.names or ())
    for number, end, *record in zip(numbers.tolist(), ends.tolist(), *columns, strict=True):
        parent_branch, feature, op, missing_goes_yes, threshold, n_bytes, *by_side = record
        listed, seen = body[end - n_bytes : end], None
        if listed and packed_format >= _FIRST_WITH_SEEN:
            listed, seen = listed[: n_bytes // 2], _set_bits(listed[n_bytes // 2 :])
        test = SplitTest(feature, _OPS[op], missing_goes_yes, threshold, _set_bits(listed))
        yes, no = map(_side, repeat(contents), *by_side)
        yield number, _Part(parent_branch, test, seen, (yes, no))


def _set_bits(bits: bytes) -> frozenset[int]:
    if not bits:
        return frozenset()
    flags = np.unpackbits(np.frombuffer(bits, np.uint8), bitorder="little")
    return frozenset(np.flatnonzero(flags).tolist())


def _side(
    contents: Contents, label: int, counts: list[Any], weights: list[Any], targets: list[Any]
) -> TreeNode:
    weighed = dict(zip(compress(ROW_SETS, contents.has_weights), weights, strict=True))
    sums = {
        name: Sums(tuple(rows), *map(tuple, weighed.get(name, ())))
        for name, rows in zip(compress(ROW_SETS, contents.has_counts), counts, strict=True)
    }
    for name, target in zip(sums, targets, strict=True):
        if target and sums[name].n:
            sums[name] = sums[name]._replace(target=tuple(target))
    return TreeNode(label, sums["train"], sums.get("validation"), sums.get("test"))
