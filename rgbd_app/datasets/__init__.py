"""Reading manifests, folders of pictures and public data sets as labelled samples."""
