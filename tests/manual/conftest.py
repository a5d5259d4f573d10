from tests.index.conftest import endpoint, postgres

__all__ = ["endpoint", "postgres"]
