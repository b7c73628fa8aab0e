"""What each kind of interval means, in the words that replies and reports use."""

INTERVAL_NOTES = {
    "test": (
        "A 95% interval says how well this very tree would do on many more rows like these. It "
        "comes from a Bayesian bootstrap of the rows, or of whole groups if there are any. It "
        "holds only if the tree was chosen without looking at these figures."
    ),
    "rates": (
        "Rates have Wilson's 95% interval, on the effective number of rows. On training rows it "
        "is too hopeful, since the leaves were fitted to them."
    ),
    "new_rates": "Rates have Wilson's 95% interval, on the effective number of rows.",
    "difference": (
        "Both trees are scored on the same resampled rows, so the 95% interval is that of their "
        "difference on many more rows like these. It can exclude zero where the trees' own "
        "intervals overlap."
    ),
    "cross_validation": (
        "Each fold repeats the whole job, so these figures describe the way of learning, not one "
        "tree. Folds share training rows and are not independent: the 95% intervals are widened "
        "for that by Nadeau and Bengio's correction, and are no narrower than those of one test."
    ),
}
