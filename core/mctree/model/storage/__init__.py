"""The forms in which trees are kept, which every later release must open."""
