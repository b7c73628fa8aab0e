"""`python -m mctree.learner` fills the cache of kernels: with all, or with the parts named."""

import sys

from mctree.learner.compiling import rehearse, warm_up

if parts := sys.argv[1:]:
    rehearse(parts)
else:
    warm_up()
