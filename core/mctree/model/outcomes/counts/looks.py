"""A count's nodes show their rate, its interval, and its relativity."""

from mctree.messages import one_line
from mctree.model.outcomes.counts.answers import CountAnswers
from mctree.model.outcomes.counts.sums import CountSums
from mctree.model.outcomes.quantities.looks import QuantityLooks
from mctree.model.tree import Sums


class CountLooks(QuantityLooks):
    answers: CountAnswers

    def aside(self, node_id: int) -> str:
        return f"{self.answers.relativity_text(node_id)}× overall"

    def figures(self, node_id: int) -> list[str]:
        if self.tree.nodes[node_id].test is None:
            return [self.aside(node_id)]
        return [f"rate {self.answers.text(node_id)}"]

    def range_fact(self, node_id: int) -> str:
        return f"95% interval {self.answers.range_text(node_id)}"

    def observed(self, sums: Sums, node_id: int) -> str:
        own = CountSums(*sums.target)
        rate = own.amount / own.exposure if own.exposure else 0.0
        return f"rate {self.answers.amount(rate, node_id)}"

    def subject(self) -> str:
        return self.answers.name + self.answers.per

    def note(self) -> str:
        return one_line(
            f"Each box gives its training rows and their rate of {self.subject()}. "
            f"Its bar marks that rate, and spans its 95% interval. {self.scale_note()}"
        )
