"""Why a record got its label, and how a tree is worded."""
