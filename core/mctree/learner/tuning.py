"""The learner's tuning values. Kernels get theirs as arguments, so a change compiles nothing."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class BinTuning:
    exact_values: int = 128  # a column with no more distinct values has a bin for each
    heavy_share: float = 1 / 60  # a value this common has a bin of its own in any case
    n_quantiles: int = 64
    many_rows: int = 20_000  # from which there are twice as many quantiles


@dataclass(frozen=True)
class SearchTuning:
    # The loss and the score.
    gini_share: float = 0.5  # of a leaf's loss; the rest is its errors
    tie_breaking_gini_share: float = 1e-6  # where the search only minimises errors
    metric_share: float = 0.5  # of a tree's score; the rest is the search's loss
    # Beside a teacher, real rows have n_rows / `real_share_rows` of the mass, within these bounds.
    real_share_rows: int = 15_000
    least_real_share: float = 0.18
    most_real_share: float = 0.35

    # The ranking of a feature's cuts, where its best has a priority of 1.
    quarter_best_priority: float = 0.6  # the best in each other quarter of its range
    other_cut_priority: float = 0.2

    # Selection.
    exploration: float = 0.05  # the weight of the UCB bonus
    widening: float = 0.6  # a region considers 1 + this * sqrt(visits) splits
    random_division_chance: float = 0.25  # that a budget is not divided as the fronts suggest
    refit_chance: float = 0.3
    least_promise: float = 0.02  # the share of its loss that any region is thought able to save
    patience: float = 8.0  # so many idle descents in a row raise the temperature by 1
    max_idle: int = 5000  # and so many end the search

    # Effort. Counting work, not time, keeps a run's slices the same on every machine.
    slice_work: int = 100_000_000  # roughly nanoseconds
    two_shard_cells: int = 500_000  # with the made rows; so large a table is searched in two shards
    # Beside a teacher or on a sample, a search stops after a round that hardly moves its frontier.
    n_rounds: int = 8
    least_round: int = 250  # iterations
    least_movement: float = 0.002  # of the loss that the frontier has saved


@dataclass(frozen=True)
class RiskTuning:
    """Of log_loss and min_recall."""

    # Rates of small leaves are noisier than their labels, so risk trees lean more on the teacher.
    log_loss_real_share: float = 0.12
    least_real_share: float = 0.1  # under min_recall
    # Beside a teacher, a leaf's price in log loss a row is the greater of these two.
    entropy_share: float = 5e-4  # of the entropy of the classes
    nats_a_leaf: float = 0.16  # over the number of rows
    specificity_price: float = 0.001  # and its price under min_recall
    untaught_nats: float = 7.0  # the usual price without a teacher, over the number of rows
    pilot_leaves: int = 32  # of the greedy tree that finds the cost of a miss
    # A leaf's cautious risk adds so many events, and so many standard deviations of their number.
    luck_events: float = 2.0
    luck_deviations: float = 1.0
    untaught_caution: float = 2.5  # times both, where no made rows even out a leaf's luck
    ceiling_slack: float = 1.1  # over the cautious risk of the safest leaf that the pilot flags
    unsure_share: float = 0.5  # of its specificity counts, for a rule that has no margin
    shortfall_penalty: float = 10.0  # for recall under the floor, once made rows are counted
    # Without a teacher, a score gains this times the logarithm of specificity, or of the least.
    untaught_metric_share: float = 0.007
    least_specificity: float = 0.005


@dataclass(frozen=True)
class MonotoneTuning:
    root_chance: float = 0.1  # that a proposal replaces the whole tree
    simulation_chance: float = 0.5  # that it is a new subtree,
    front_chance: float = 0.2  # or a known one; otherwise it is a single split
    repeat_chance: float = 0.25  # that another single split follows before the order is checked
    n_ranked: int = 4  # splits of a leaf that growth tries


@dataclass(frozen=True)
class SizingTuning:
    # A price is in loss a row, times the square root of the number of rows.
    least_price: float = 0.022
    usual_price: float = 0.05
    untried_price: float = 0.08  # where no folds are run
    dearest_leaf: float = 0.1  # in loss a row, however few the rows
    taught_price: float = 0.076  # beside a teacher, times the root of a tree's held-out error

    # The folds.
    few_leaves: int = 16  # a plain optimiser with a cap this low needs no folds
    min_rows: int = 30
    max_cells: int = 1_000_000  # larger tables are sampled,
    min_sample_rows: int = 5000  # but not to fewer rows than this
    iteration_share: float = 0.05  # of the job's, for each fold
    max_iterations: int = 200
    time_share: float = 0.5  # of the time limit
    brier_share: float = 0.3  # of held-out loss; errors alone hardly tell fitted noise from no fit
    convincing_gain: float = 1.0  # about two standard errors of a gain over the single leaf

    # Of numbers and counts.
    convincing_dispersions: float = 3.0  # noise seldom gains as much on held-out rows
    untried_rows: float = 5.0  # where no folds are run, a leaf costs the mean loss of so many rows


@dataclass(frozen=True)
class SampleTuning:
    rows_a_leaf: int = 1000  # of max_leaves
    least_rows: int = 50_000
    least_cells: int = 1_500_000  # few columns are quick to search
    # Rows are drawn by their influence and, at these odds, by their residuals in a greedy tree.
    residual_odds: float = 3.0
    pilot_leaves: int = 64
    clear_share: float = 0.2  # of the loss; where that tree saves less, the sample grows,
    most_growth: float = 2.5  # up to so many times
    most_share: float = 0.5  # of the rows; a larger sample would save too little
    least_leaf_rows: int = 10  # a floor on leaves of fewer sampled rows is left to all the rows
    floor_deviations: float = 2.0  # so that a leaf which meets a floor here does so on all rows
    spacing: float = 1.2  # between the sizes that are settled; pruning gives those in between
    least_movement: float = 0.005  # see `SearchTuning`; what a sample gains late is mostly noise
    refits_a_leaf: float = 1.5  # of the recommended tree, on all rows
    slices_a_settling: int = 200  # so that a long search shows its progress


@dataclass(frozen=True)
class AlternativesTuning:
    n_columns: int = 8
    cost_shares: tuple[float, ...] = (0.25, 0.5, 0.75)  # of the recommended tree's dearest path
    # Of the iterations that the main search ran.
    iteration_share: float = 0.2
    sampled_iteration_share: float = 0.05
    least_iterations: int = 20
    growth: int = 2  # a tree may have so many times the recommended one's leaves,
    least_leaves: int = 16  # or this many
    spacing: float = 4.0  # between the sizes that are settled on all rows
    n_ahead: int = 4  # searches that may run, or wait to be published: each holds a graph
    n_sampled_ahead: int = 2  # where that has all the rows of a large table
    main_progress: float = 0.5


@dataclass(frozen=True)
class ClassicTuning:
    """Of c45, uct, greedy and CART."""

    confidences: tuple[float, ...] = (0.001, 0.01, 0.05, 0.1, 0.25, 0.5)  # ties go to the first
    usual_confidence: float = 0.25  # where no fold is done
    c45_tuning_rows: int = 20_000
    baseline_time_share: float = 0.25  # of the time limit, for tuning a baseline
    uct_time_share: float = 0.5  # for tuning its pruning
    # Nats of log loss for each bit of size. Ties go to the first, which gives the smallest tree.
    penalties: tuple[float, ...] = tuple(2.0 ** (2 - step / 2) for step in range(17))
    usual_penalty: float = 0.5
    greedy_tuning_rows: int = 100_000
    cart_growth: int = 2  # times the leaves allowed, before pruning


@dataclass(frozen=True)
class TreesTuning:
    """Of one of the teacher's sets of random trees."""

    n_trees: int
    max_depth: int
    min_leaf_rows: int
    tried_share: float  # random cuts that a node tries, for each input, within the next two
    min_tries: int
    max_tries: int
    leaf_share: float = 0.0  # a leaf also has this share of the rows
    max_judged_rows: int = 256  # a node with more judges its cuts on a sample
    ridge: float = 0.0  # added to a leaf's curvature
    total_step: float = 1.0  # the trees' weights sum to this


@dataclass(frozen=True)
class TeacherTuning:
    # When there is a teacher.
    min_rows: int = 60
    min_rows_a_class: int = 5
    max_rows: int = 10_000  # beyond which the real rows alone gave better trees
    max_inputs: int = 1000
    max_cells: int = 4_000_000
    max_steps: int = 4_000_000  # about rows * classes * cuts tried
    seconds_a_step: float = 5e-6  # of time limit, below which one fit could overrun it
    time_share: float = 0.5  # of the time limit
    clean_error: float = 0.01  # a teacher could only blur a rule that a tree has this right
    clean_share: float = 0.2  # and with no more than this of a single leaf's errors
    outdone_share: float = 0.8  # a tree with less than this of the teacher's errors goes alone
    convincing_nats: float = 6.0  # of held-out log likelihood; noise seldom gains half as much

    # The made rows.
    made_rows_a_row: int = 4  # within the next two
    least_made_rows: int = 10_000
    most_made_rows: int = 30_000
    cheap_made_cells: int = 0  # a narrow table gets as many rows as fit in these,
    most_cheap_rows: int = 24_000  # up to so many
    # For labels, rows are blended with classmates.
    mates_variance: float = 0.5  # the share of a number's variance in its class that mates give
    mate_chance: float = 0.4  # that a category is a mate's
    jitter: float = 0.15  # in deviations of the column
    # For risks and quantities, they take values from neighbours.
    neighbour_reach: int = 8  # places either side, in the order of a tree's leaves
    least_swap_chance: float = 0.2  # that a value is a neighbour's; each made row draws its own
    max_orderings: int = 16
    ordering: TreesTuning = TreesTuning(1, 40, 4, 0.0, 3, 3, ridge=1.0)

    # The members, and their blend.
    enough_held_out_rows: int = 1500  # further folds are not fitted
    max_one_hot: int = 32  # inputs for one feature's commonest categories
    boosting: TreesTuning = TreesTuning(
        50, 4, 4, 0.7, 4, 32, max_judged_rows=2000, ridge=3.0, total_step=15.0
    )
    forest: TreesTuning = TreesTuning(30, 24, 2, 0.33, 2, 24, leaf_share=0.001)
    greedy_trees: TreesTuning = TreesTuning(8, 8, 5, 4.0, 16, 64, max_judged_rows=1000)
    forest_rate_floor: float = 0.02
    linear_ridge: float = 1.0
    linear_rate_floor: float = 0.002
    has_discriminant: bool = False  # only classes can
    scatter_ridge: float = 5.0  # in rows
    max_kernel_rows: int = 10_000
    n_landmarks: int = 300
    kernel_sharpness: float = 0.4  # over the inputs' summed variance
    kernel_ridge: float = 0.1
    bias_ridge: float = 2.0


@dataclass(frozen=True)
class QuantityTuning:
    """Of a number, a count or a time."""

    teacher: TeacherTuning
    real_share: float  # of the mass, beside a teacher
    parsimony: float  # any leaf must add this, times what CART explains and the root of the rest
    taught_dispersions: float  # and what it must add beside a teacher, for the noise that it fits
    outdone_dispersions: float = 8.0  # CART goes without a teacher that it leads by so many


BINS = BinTuning()
SEARCH = SearchTuning()
# Labels gain more by made rows than by the last rounds of a search.
LABELS_SEARCH = SearchTuning(least_movement=0.007)
# Values go on improving a little long after held-out rows have stopped gaining by it.
QUANTITY_SEARCH = SearchTuning(n_rounds=12, least_round=160, least_movement=0.02)
RISK = RiskTuning()
MONOTONE = MonotoneTuning()
SIZING = SizingTuning()
SAMPLE = SampleTuning()
ALTERNATIVES = AlternativesTuning()
CLASSIC = ClassicTuning()
TEACHER = TeacherTuning()
LABELS_TEACHER = TeacherTuning(min_rows=40, cheap_made_cells=300_000, has_discriminant=True)
RISK_TEACHER = TeacherTuning(least_made_rows=24_000)
NUMBERS = QuantityTuning(
    TeacherTuning(least_made_rows=16_000, forest=replace(TEACHER.forest, n_trees=20, max_tries=12)),
    real_share=0.25,
    parsimony=0.0012,
    taught_dispersions=1.5,
)
COUNTS = QuantityTuning(
    # Events may be rare, so even a large table gains by a teacher, whose cuts need many rows.
    TeacherTuning(
        max_rows=200_000,
        least_made_rows=16_000,
        enough_held_out_rows=30_000,
        boosting=replace(TEACHER.boosting, max_judged_rows=3000, ridge=8.0, total_step=12.0),
        forest=replace(
            TEACHER.forest, n_trees=15, leaf_share=0.004, max_judged_rows=1000, ridge=1.0
        ),
        greedy_trees=replace(
            TEACHER.greedy_trees, n_trees=5, leaf_share=0.005, max_judged_rows=3000, ridge=1.0
        ),
        linear_ridge=10.0,
    ),
    real_share=0.15,
    parsimony=0.001,
    taught_dispersions=0.4,
)
TIMES = replace(COUNTS, parsimony=0.002, taught_dispersions=0.6)
LEAST_EXPECTED_EVENTS = 5  # of a leaf, so that no group rests on two deaths
