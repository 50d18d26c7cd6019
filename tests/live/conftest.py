from tests.server.conftest import served, services

__all__ = ["served", "services"]
