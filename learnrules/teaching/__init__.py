"""Sets exercises, and marks the working of students."""
