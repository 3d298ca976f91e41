"""The feature recipes, each in a sentence."""

FEATURES = {
    "dense": "Gradient histograms of the aligned colour and depth.",
    "deep": "Gradient histograms and a face embedding: the most accurate.",
    "sift": "SIFT at nine landmarks, as in the paper.",
    "lbp": "Local binary patterns.",
}
