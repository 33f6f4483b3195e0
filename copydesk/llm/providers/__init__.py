"""The providers' APIs, spoken through the `openai` and `anthropic` SDKs."""
