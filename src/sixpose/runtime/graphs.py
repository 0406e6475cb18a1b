"""Whether an ONNX graph names a file. ONNX Runtime 1.23 opens any that it names, whatever its options say."""

_OPERATORS = (b"EPContext", b"StringNormalizer")
"""Those with an attribute that may be a path."""
_EXTERNAL_DATA = 13
_HOLDS = {
    "model": {7: "graph", 20: "training", 25: "function"},
    "training": {1: "graph", 2: "graph"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
}
"""The fields of onnx.proto's messages that lead to a tensor. Predicting does without the onnx package."""


def names_a_file(graph: bytes) -> bool:
    """Whether a tensor's numbers lie outside the graph, or an operator takes a path."""
    return any(name in graph for name in _OPERATORS) or _has_external_data(graph, "model")


def _has_external_data(message: bytes, kind: str) -> bool:
    if b"location" not in message:  # The key of the file's name.
        return False
    from google.protobuf import empty_pb2, unknown_fields  # type: ignore[import-untyped]

    fields = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(message))
    if kind == "tensor":
        return any(field.field_number == _EXTERNAL_DATA for field in fields)
    inner = ((field.data, _HOLDS[kind].get(field.field_number)) for field in fields)
    return any(_has_external_data(data, its_kind) for data, its_kind in inner if its_kind)
