"""Text, with no torch: which fields a question asks for, prompts, and the written forms of values."""
