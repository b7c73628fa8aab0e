import shutil
import subprocess
from itertools import combinations
from xml.etree import ElementTree

from mctree.model.disclosure import disclosed
from mctree.model.export import export
from mctree.model.export.svg import svg_parts
from mctree.model.outcomes.classes.access import with_classes
from mctree.model.quality.description import describe_tree
from mctree.model.tree import Sums, Tree, TreeNode
from tests.exports.cases import cases, random_case
from tests.model.trees import LOAN_TREE, LOANS, with_features
from tests.support.needs import need

SVG = "{http://www.w3.org/2000/svg}"


def drawn(tree, schema):
    return ElementTree.fromstring(export(tree, schema, "svg").content)


def nodes(picture):
    return picture.findall(f".//{SVG}g[@class='node']")


def lines(element):
    return [text.text for text in element.iter(f"{SVG}text")]


def assert_boxes_lie_apart(picture):
    boxes = [
        [float(node.find(f"{SVG}rect").get(name)) for name in ("x", "y", "width", "height")]
        for node in nodes(picture)
    ]
    for x, y, width, height in boxes:
        assert 0 <= x < x + width < float(picture.get("width"))
        assert 0 <= y < y + height < float(picture.get("height"))
    for (x1, y1, w1, h1), (x2, y2, w2, h2) in combinations(boxes, 2):
        assert x1 + w1 <= x2 or x2 + w2 <= x1 or y1 + h1 <= y2 or y2 + h2 <= y1


def test_svg_keeps_text_as_text_and_boxes_apart():
    for tree, schema, *_ in cases(48):
        picture = drawn(tree, schema)
        tags = {element.tag.removeprefix(SVG) for element in picture.iter()}
        assert tags <= {"svg", "title", "desc", "rect", "text", "path", "g"}
        assert len(nodes(picture)) == len(tree.nodes)
        assert_boxes_lie_apart(picture)


def test_svg_gives_rows_and_rates_at_every_node_and_gaps_only_where_training_had_them():
    picture = drawn(LOAN_TREE, LOANS)
    assert [lines(node) for node in nodes(picture)][:6] == [
        ["All rows", "800 rows · bad: 30.0%"],
        ["age at most 42", "170 rows · bad: 76.5%", "Leaf 1 → bad"],
        ["age at least 43", "630 rows · bad: 17.5%"],
        ["age at most 60", "530 rows · bad: 20.4%"],
        ["debt below 0.45 or missing", "350 rows · bad: 5.1%", "Leaf 4 → good"],
        ["debt at least 0.45", "180 rows · bad: 50.0%"],
    ]
    assert describe_tree(LOAN_TREE, LOANS)["gaps_note"] in " ".join(lines(picture))


def test_a_bound_stays_on_the_line_of_its_number():
    schema = with_features(LOANS, age={"label": "Age of the applicant now"})
    assert lines(nodes(drawn(LOAN_TREE, schema))[1])[:2] == [
        "Age of the applicant now",
        "at most 42",
    ]


def test_svg_rates_are_weighted_while_rows_stay_real():
    tree = Tree((TreeNode(0, Sums((30, 10), (20.0, 20.0), (14.0, 40.0))),))
    picture = drawn(tree, with_classes(LOANS, positive_class=1))
    assert {"40 rows", "good: 50.0% by weight"} <= set(lines(picture))
    assert "with weights" in " ".join(lines(picture))


def test_pictures_have_the_colours_that_the_page_is_given():
    for schema in (LOANS, with_classes(LOANS, positive_class=1)):
        of_bad = describe_tree(LOAN_TREE, schema)["colours"]["bad"]
        assert nodes(drawn(LOAN_TREE, schema))[1].find(f"{SVG}rect").get("fill") == of_bad
        [leaf] = [
            x for x in export(LOAN_TREE, schema, "dot").content.split("\n") if x[:5] == "  1 ["
        ]
        assert f'color="{of_bad}"' in leaf


def test_a_large_tree_is_cut_into_parts_that_fit_and_lose_no_leaf():
    for tree, schema, *_ in (random_case(23), random_case(1, 256)):
        parts = [ElementTree.fromstring(part) for part in svg_parts(tree, schema, 900, 700)]
        texts = [text for part in parts for text in lines(part)]
        leaves = [int(text.split()[1]) for text in texts if text.startswith("Leaf ")]
        onward = [int(text.split()[-1]) for text in texts if text.startswith("Continued")]
        assert sorted(leaves) == [i for i, node in enumerate(tree.nodes) if node.test is None]
        assert onward == list(range(2, len(parts) + 1)) != []
        for part in parts:
            assert float(part.get("width")) <= 902
            assert float(part.get("height")) <= 702
            assert_boxes_lie_apart(part)


def test_graphviz_draws_the_same_words_from_dot():
    need(shutil.which("dot"), "Graphviz is not installed")

    def squeezed(texts):
        return "".join("".join(texts).split())

    for tree, schema, *_ in cases(24)[:24:3]:
        source = export(tree, schema, "dot").content.encode()
        svg = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True).stdout
        groups = ElementTree.fromstring(svg).iter(f"{SVG}g")
        words = {group.findtext(f"{SVG}title"): squeezed(lines(group)) for group in groups}
        branches = describe_tree(*disclosed(tree, schema))["branches"]
        for i, node in enumerate(tree.nodes):
            look = schema.outcome.looks(tree, schema).node(i)
            first = branches[str(node.yes)]["subject"] if node.test else look["answer"]
            assert words[str(i)] == squeezed([first, *look["figures"]])
            for child in (node.yes, node.no) if node.test else ():
                assert words[f"{i}->{child}"] == squeezed([branches[str(child)]["claim"]])
