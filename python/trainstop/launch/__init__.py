"""Running a script or a command under the probe."""
