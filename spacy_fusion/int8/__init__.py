"""The CPU path: our models as int8 graphs for ONNX Runtime, converted once and then read from a cache."""
