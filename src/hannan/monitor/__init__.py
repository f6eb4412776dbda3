"""What a person on duty should be told of a run."""
