"""The learner's tuning values."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TeacherTuning:
    # When there is a teacher.
    min_rows: int = 60
    min_rows_a_class: int = 5
    max_rows: int = 10_000
    max_inputs: int = 1000
    max_cells: int = 800_000
    seconds_a_cell: float = 2e-5  # of time limit, below which one fit could overrun it
    time_share: float = 0.5  # of the time limit
    clean_error: float = 0.01  # a teacher could only blur a rule that a tree has this right
    outdone_share: float = 0.8  # a tree with less than this of the teacher's errors goes alone
    convincing_nats: float = 6.0  # of held-out log likelihood; noise seldom gains half as much

    # The made rows.
    n_made_rows: int = 12_000
    n_neighbours: int = 15
    swap_chance: float = 0.5  # that a value comes from a neighbour

    # The ensemble.
    max_one_hot: int = 32  # inputs for one feature's commonest categories
    rate_floor: float = 0.02
    bias_ridge: float = 2.0
    max_svm_rows: int = 3000  # its cost grows with the square of the rows
    max_svm_cells: int = 200_000
    max_boosted_classes: int = 10  # boosting grows one tree a class in every round


TEACHER = TeacherTuning()
