"""An API inside the test's own process, for tests that need a database of their own."""

import asyncio

import httpx

from mctree.settings import Settings
from mctree_service.app import create_app
from mctree_service.edge.application import Edge
from tests.support.keys import bearer


class LocalApi:
    """It shares only the database with any other, as a process would."""

    def __init__(self, folder, database_url, **settings):
        self.app = create_app(Settings(data_dir=folder, database_url=database_url, **settings))
        self.parts = self.app.extensions["mctree"]
        self.edge = Edge(self.app)
        transport = httpx.ASGITransport(self.edge)
        self.client = httpx.AsyncClient(transport=transport, base_url="http://localhost:80/api/v1")

    def call(self, method, path, key=None, **body):
        sent = {"json": body} if body else {}
        return asyncio.run(self.client.request(method, path, headers=bearer(key), **sent))
