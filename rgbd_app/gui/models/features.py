"""The feature recipes, each in a sentence."""

FEATURES = {
    "dense": "Gradient histograms and outlines of the aligned colour and depth.",
    "deep": "Dense features and a face embedding: the most accurate.",
    "sift": "SIFT at nine landmarks, as in the paper.",
    "lbp": "Local binary patterns.",
}
