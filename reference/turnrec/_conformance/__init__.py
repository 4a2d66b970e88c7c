"""The conformance runner, and the adapter of this library. See conformance/README.md."""
