"""The kinds of outcome. All else asks `Schema.outcome`, and needs no class of its own."""
