"""Time and memory, beside the summarizers that users would otherwise pick."""
