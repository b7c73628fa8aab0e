"""The Celery worker that trains: `python -m mctree_worker`."""
