"""Playing any source at its own pace, on a thread."""
