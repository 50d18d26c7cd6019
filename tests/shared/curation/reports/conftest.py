from tests.support.in_process import hirsel, laptop

__all__ = ["hirsel", "laptop"]
