class LabError(Exception):
    """A failure whose message names the cause and the fix."""
