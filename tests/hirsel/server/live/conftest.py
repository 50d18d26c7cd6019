from tests.hirsel.server.archive.conftest import served, services

__all__ = ["served", "services"]
