"""The live loop: a source, recognised and drawn as it plays. It knows nothing of Qt."""
