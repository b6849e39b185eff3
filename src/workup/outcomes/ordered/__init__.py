"""An outcome of ordered classes, such as a Rankin score or a stage."""
