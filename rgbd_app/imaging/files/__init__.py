"""Reading and writing colour, depth and infrared files. Sizes are checked before any decoding."""
