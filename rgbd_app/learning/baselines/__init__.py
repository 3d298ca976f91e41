"""The methods that S²CDL and DDL-PC are compared with, one to a module.

To add a method, add a module here with a dict `METHODS`, whose keys are names for the command line.
`rgbd-app evaluate` and `Baseline` then offer it, with no other edit. The manual's page on the
architecture has an example.

A `Method` matches people whom it was not trained on. For the protocols that train on the enrolled
people, give a `ClassifierMethod` instead, as ridge.py does.
"""
