"""Each kind of request has threads of its own, so that it waits only behind its own kind."""

from concurrent.futures import ThreadPoolExecutor

LARGE_BODY = 1 << 20


class Lanes:
    """The lanes that compute are narrow: more threads would only contend for the interpreter."""

    def __init__(self) -> None:
        self.plain = ThreadPoolExecutor(2, "plain")  # files and refusals, which need no database
        self.health = ThreadPoolExecutor(4, "health")
        self.serving = ThreadPoolExecutor(4, "serving")  # small requests to a tree that is loaded
        self.loading = ThreadPoolExecutor(2, "loading")  # the same, to one that is not
        self.batches = ThreadPoolExecutor(2, "batches")  # predictions between small and large
        self.general = ThreadPoolExecutor(8, "general")
        self.large = ThreadPoolExecutor(2, "large")
        self.pieces = ThreadPoolExecutor(1, "pieces")  # of long answers, which take turns
        self.disk = ThreadPoolExecutor(2, "disk")  # bodies on their way to the temporary folder
