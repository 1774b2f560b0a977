"""Pages for people: `review/` and `study/`, and what they share. They fetch nothing from outside."""
