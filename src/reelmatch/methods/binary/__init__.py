"""Copy detection with randomly projected binary features, after Wu, Zhu and Zhang."""

from reelmatch.methods.binary.method import BinaryMethod, named

__all__ = ["BinaryMethod", "named"]
