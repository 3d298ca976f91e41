"""The canonical face: a capture as it would look under one frontal light.

The steps, in order, are to fit a 3-D head (`fitting`), crop around it (`crop`), cut out the person
(`outline`), estimate the light (`light`), divide it out (`correction`), and turn the head to the
front (`textured_head`). `canonical_face` runs them. `relit` is the paper's simpler method. Equation
numbers are the S²CDL paper's.
"""
