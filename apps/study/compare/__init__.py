"""Times the command against Python scripts, from file to file."""
