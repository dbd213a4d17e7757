"""How often `recall` returns a turn that answers a question, on LoCoMo."""
