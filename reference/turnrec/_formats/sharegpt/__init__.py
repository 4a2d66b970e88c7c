"""ShareGPT data sets, with the tool calls of LLaMA-Factory."""
