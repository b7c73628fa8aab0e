"""A number's nodes show their mean, and the range that most of their rows lie in."""

from typing import TYPE_CHECKING, cast

from mctree.model.outcomes.numbers.answers import NumberAnswers
from mctree.model.outcomes.quantities.looks import QuantityLooks
from mctree.model.tree import Sums

if TYPE_CHECKING:
    from mctree.model.outcomes.numbers.outcome import Number


class NumberLooks(QuantityLooks):
    answers: NumberAnswers

    def aside(self, node_id: int) -> str:
        return f"most {self.answers.range_text(node_id)}"

    def figures(self, node_id: int) -> list[str]:
        if self.tree.nodes[node_id].test is None:
            return [self.aside(node_id)]
        return [f"mean {self.answers.text(node_id)}"]

    def range_fact(self, node_id: int) -> str:
        return self.answers.spread(node_id)

    def observed(self, sums: Sums, node_id: int) -> str:
        mean = cast("Number", self.schema.outcome).value(sums, self.tree.nodes[0].train)
        return f"mean {self.answers.amount(mean, node_id)}"

    def note(self) -> str:
        return (
            "Each box gives its training rows and their mean. Its bar marks that mean, and spans "
            f"the range in which 80% of new rows should fall. {self.scale_note()}"
        )
