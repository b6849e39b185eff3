"""A saved model behind a page and a JSON API."""

from workup.serve.access import Access
from workup.serve.app import create_app
from workup.serve.server import listen, run

__all__ = ["Access", "create_app", "listen", "run"]
