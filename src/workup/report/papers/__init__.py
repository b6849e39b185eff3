"""Every sentence and figure of `workup reproduce`."""
